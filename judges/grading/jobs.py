"""The one path from an item and a version to verdicts, for every kind of judge and every caller."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from eirel.values.inputs import storable
from eirel.values.problems import Invalid
from judges.definitions.content import Content
from judges.definitions.kinds import JudgeKind
from judges.definitions.layout import has_context, size_of
from judges.definitions.subjects import SubjectKey
from judges.definitions.versions import Cascade, JudgeVersion
from judges.grading.panel import majority
from judges.grading.reuse import AUDITED_LABEL, Wanted, reused_or
from judges.grading.votes import Ballot, Vote, layout, together
from judges.ledger.records import NewCall, NewItem, NewVerdict, Record
from judges.models import Purpose
from judges.provider.asking import TimeLimit
from judges.provider.failures import JudgeFailure

__all__ = ["Grading", "Job", "grade", "together", "total_cost"]

MAX_RAW_REPLY = 32_000
# The others are there to see what the judge says now.
MAY_REUSE = {Purpose.LIVE, Purpose.BATCH}


@dataclass
class Job:
    version: JudgeVersion
    content: Content
    item: NewItem
    # For each order to judge, whether it is the swapped one.
    orders: tuple[bool, ...] = (False,)
    purpose: str = Purpose.LIVE
    call: NewCall | None = None
    reuse: bool = False

    @property
    def kind(self) -> JudgeKind:
        return self.version.kind

    @property
    def models(self) -> tuple[str, ...]:
        return self.version.models

    @cached_property
    def subjects(self) -> dict[str, SubjectKey]:
        return {metric: self.version.subject(metric, self.item.segment) for metric in self.kind.metrics(self.content)}

    @property
    def size(self) -> int:
        return len(self.item.content or "")

    @property
    def prompt_bytes(self) -> int:
        """About what one vote sends."""
        shown = sum(size_of(value) + len(name) for name, value in layout(self.version, self.content).sections)
        return shown + size_of(self.version.prompt_for(self.content, self.item.case))

    @property
    def omitted(self) -> list[str]:
        return layout(self.version, self.content).omitted if has_context(self.content, self.kind.extras) else []


@dataclass(slots=True)
class Grading:
    job: Job
    verdicts: list[NewVerdict]
    # Set if no order got a verdict. The verdicts then record the failure and its cost.
    failure: JudgeFailure | None = None
    unreadable_replies: int = 0

    @property
    def record(self) -> Record:
        return Record(self.job.item, self.verdicts, self.job.call)

    @property
    def cost_usd(self) -> float | None:
        return total_cost([verdict.cost_usd for verdict in self.verdicts]) if self.verdicts else 0.0


def total_cost(costs: Sequence[float | None]) -> float | None:
    known = [cost for cost in costs if cost is not None]
    return round(sum(known), 12) if known else None


async def grade(job: Job, time_limit: TimeLimit) -> Grading:
    """Never raises for a judge's failure: that is part of the result, and goes to the ledger."""
    if not job.subjects:
        return Grading(job, [])
    if not (job.reuse or job.version.cascade) or job.purpose not in MAY_REUSE:
        return await _grade_afresh(job, time_limit)
    grading = Grading(job, [])

    async def judge() -> list[NewVerdict]:
        nonlocal grading
        grading = await _grade_afresh(job, time_limit)
        return grading.verdicts

    wanted = Wanted(job.item.digest, tuple(job.subjects.values()), job.orders)
    verdicts = await reused_or(wanted, job.purpose, time_limit, judge)
    return replace(grading, verdicts=verdicts)


async def _grade_afresh(job: Job, time_limit: TimeLimit) -> Grading:
    orders = await together([_grade_order(job, swapped, time_limit) for swapped in job.orders])
    if len(orders) == 1:
        return orders[0]
    original, swapped = (order.verdicts[0] for order in orders)
    original.is_split |= bool(original.label and swapped.label and original.label != swapped.label)
    failure = orders[0].failure if all(order.failure for order in orders) else None
    return Grading(job, [original, swapped], failure, sum(order.unreadable_replies for order in orders))


async def _grade_order(job: Job, swapped: bool, time_limit: TimeLimit) -> Grading:
    started = time.monotonic()
    content = {**job.content, "answers": job.content["answers"][::-1]} if swapped else job.content
    ballot = Ballot(content, job.call.case if job.call else job.item.case, job.size, time_limit)
    if cascade := job.version.cascade:
        decider, votes, audited = await _cascade_votes(job, cascade, ballot)
    else:
        decider, votes, audited = job.version, await ballot.votes(job.version), None
    if swapped:
        for vote in [*votes, *filter(None, [audited])]:
            vote.findings = {metric: job.kind.unswap(finding) for metric, finding in vote.findings.items()}
    failure, meter, share = _failure_among(votes), ballot.meter, 1 / len(job.subjects)
    if decider.is_embedded and not failure and not meter.calls:
        meter.calls, meter.cost_usd = int(not cascade), 0.0
    verdicts = []
    for metric, subject in job.subjects.items():
        verdict = NewVerdict(
            subject,
            job.purpose,
            swapped,
            calls=meter.calls,
            share=share,
            prompt_tokens=round(meter.prompt_tokens * share),
            completion_tokens=round(meter.completion_tokens * share),
            cost_usd=None if meter.cost_usd is None else meter.cost_usd * share,
            latency_ms=round((time.monotonic() - started) * 1000),
            raw_reply=storable(meter.transcript[-MAX_RAW_REPLY:]),
            decided_by=decider.model if cascade else "",
        )
        _decide(verdict, job.kind, votes, metric)
        if not verdict.label:
            verdict.failure = failure.name if failure else "no_reference" if decider.is_embedded else "unreadable"
        if audited:
            verdict.detail = (verdict.detail or {}) | {AUDITED_LABEL: audited.findings[metric].label}
        verdicts.append(verdict)
    return Grading(job, verdicts, failure, meter.unreadable_replies)


async def _cascade_votes(job: Job, cascade: Cascade, ballot: Ballot) -> tuple[JudgeVersion, list[Vote], Vote | None]:
    """Returns the judge that decides, its votes, and the first judge's vote if this was an audit of it."""
    first = await _sure_vote(job, cascade, ballot)
    if first and not cascade.audits(job.item.digest):
        return cascade.first, [first], None
    votes = await ballot.votes(job.version)
    failure = _failure_among(votes)
    if first and failure and not failure.kind.is_content:
        # The item was settled, and only its audit is lost. An item that was not settled fails.
        return cascade.first, [first], None
    return job.version, votes, first


async def _sure_vote(job: Job, cascade: Cascade, ballot: Ballot) -> Vote | None:
    if not cascade.may_settle([*job.subjects], job.item.segment):
        return None
    # A first model that is down must leave the other its time.
    whole = ballot.time_limit
    ballot.time_limit = replace(whole, deadline=time.monotonic() + whole.seconds_left / 3)
    try:
        vote = (await ballot.votes(cascade.first))[0]
    except Invalid:  # The reference is beyond the embedded judge's limits.
        return None
    finally:
        ballot.time_limit = whole
    return vote if all(cascade.is_sure(vote.findings.get(metric)) for metric in job.subjects) else None


def _failure_among(votes: list[Vote]) -> JudgeFailure | None:
    """If the content stopped one vote, an outage of another does not excuse it."""
    if any(vote.findings for vote in votes):
        return None
    return next((vote.failure for vote in votes if vote.failure and vote.failure.kind.is_content), votes[0].failure)


def _decide(verdict: NewVerdict, kind: JudgeKind, votes: list[Vote], metric: str) -> None:
    if cast := [vote.findings[metric] for vote in votes if metric in vote.findings]:
        finding, verdict.is_split = majority(kind, metric, cast)
        verdict.label, verdict.score = finding.label, finding.score
        verdict.confidence, verdict.detail = finding.confidence, finding.detail
    if len(votes) > 1:
        verdict.votes = [
            {"model": vote.model, "label": vote.findings[metric].label if metric in vote.findings else None}
            for vote in votes
        ]
