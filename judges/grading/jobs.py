"""The one path from an item to its verdicts, for every role, caller and model."""

import asyncio
import time
from collections.abc import Coroutine, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from django.conf import settings

from eirel.runtime.event_loop import off_loop_if_large
from eirel.values.inputs import storable
from judges.definitions.content import Content
from judges.definitions.kinds import Findings, JudgeKind
from judges.definitions.kinds.pairwise import unswap
from judges.definitions.layout import Layout, fence, fit, notes_for
from judges.definitions.subjects import SubjectKey
from judges.definitions.versions import is_embedded, subject_key
from judges.grading.panel import majority
from judges.ledger.records import NewCall, NewItem, NewVerdict, Record
from judges.models import Purpose
from judges.provider.asking import Question, TimeLimit
from judges.provider.dialect import Wording
from judges.provider.failures import JudgeFailure
from judges.provider.prices import Meter

T = TypeVar("T")

MAX_RAW_REPLY = 32_000
# A model's first vote is greedy. Its further votes are sampled, or they would only repeat it.
REPEAT_VOTE_TEMPERATURE = 0.7


@dataclass
class Job:
    role: JudgeKind
    content: Content
    item: NewItem
    # One for each vote.
    models: tuple[str, ...]
    # For each order to judge, whether it is the swapped one.
    orders: tuple[bool, ...] = (False,)
    purpose: str = Purpose.LIVE
    call: NewCall | None = None

    @cached_property
    def subjects(self) -> dict[str, SubjectKey]:
        metrics = self.role.metrics(self.content)
        return {metric: subject_key(self.role, self.models, metric, self.item.segment) for metric in metrics}

    @property
    def size(self) -> int:
        return len(self.item.content or "")

    def layout(self, content: Content) -> Layout:
        return fit(content, self.role.sections(content), self.role.extras, settings.JUDGE_BUDGET_TOKENS)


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


@dataclass(slots=True)
class Vote:
    model: str
    findings: Findings = field(default_factory=dict)
    failure: JudgeFailure | None = None


def total_cost(costs: Sequence[float | None]) -> float | None:
    known = [cost for cost in costs if cost is not None]
    return round(sum(known), 12) if known else None


async def together(work: Sequence[Coroutine[Any, Any, T]]) -> list[T]:
    """Like gather, but one coroutine needs no task of its own."""
    return [await work[0]] if len(work) == 1 else await asyncio.gather(*work)


async def grade(job: Job, time_limit: TimeLimit) -> Grading:
    """Never raises for a judge's failure: that is part of the result, and goes to the ledger."""
    if not job.subjects:
        return Grading(job, [])
    orders = await together([_grade_order(job, swapped, time_limit) for swapped in job.orders])
    if len(orders) == 1:
        return orders[0]
    original, swapped = (order.verdicts[0] for order in orders)
    original.is_split |= bool(original.label and swapped.label and original.label != swapped.label)
    failure = orders[0].failure if all(order.failure for order in orders) else None
    return Grading(job, [original, swapped], failure, sum(order.unreadable_replies for order in orders))


async def _grade_order(job: Job, swapped: bool, time_limit: TimeLimit) -> Grading:
    started, meter = time.monotonic(), Meter()
    content = {**job.content, "answers": job.content["answers"][::-1]} if swapped else job.content
    if is_embedded(job.models[0]):
        votes = [await _vote_locally(job, content, meter)]
    else:
        prompt = await off_loop_if_large(job.size, lambda: fence(job.layout(content)[0]))
        votes = await together(
            [_vote(job, content, prompt, index, meter, time_limit) for index in range(len(job.models))]
        )
    if swapped:
        for vote in votes:
            vote.findings = {metric: unswap(finding) for metric, finding in vote.findings.items()}
    failure = None if any(vote.findings for vote in votes) else votes[0].failure
    share = 1 / len(job.subjects)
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
        )
        _decide(verdict, job.role, votes, metric)
        verdicts.append(verdict)
    return Grading(job, verdicts, failure, meter.unreadable_replies)


def _decide(verdict: NewVerdict, role: JudgeKind, votes: list[Vote], metric: str) -> None:
    if cast := [vote.findings[metric] for vote in votes if metric in vote.findings]:
        finding, verdict.is_split = majority(role, metric, cast)
        verdict.label, verdict.score = finding.label, finding.score
        verdict.confidence, verdict.detail = finding.confidence, finding.detail
    elif votes[0].failure:
        verdict.failure = votes[0].failure.name
    else:
        verdict.failure = "no_reference" if is_embedded(votes[0].model) else "unreadable"
    if len(votes) > 1:
        verdict.votes = [
            {"model": vote.model, "label": vote.findings[metric].label if metric in vote.findings else None}
            for vote in votes
        ]


async def _vote_locally(job: Job, content: Content, meter: Meter) -> Vote:
    findings = await off_loop_if_large(job.size * 10, job.role.judge_locally, content)
    if findings is None:
        return Vote(job.models[0], failure=JudgeFailure("not_configured"))
    meter.calls, meter.cost_usd = 1, 0.0
    return Vote(job.models[0], findings)


async def _vote(job: Job, content: Content, prompt: str, index: int, meter: Meter, time_limit: TimeLimit) -> Vote:
    role, vote = job.role, Vote(job.models[index])
    temperature = REPEAT_VOTE_TEMPERATURE if vote.model in job.models[:index] else 0
    wording = Wording(role.prompt + notes_for(content), prompt, role.schema, temperature)
    try:
        question = Question(vote.model, wording, lambda reply: role.read(reply, content), meter, time_limit)
        vote.findings = await question.ask()
        if len(vote.findings) < len(job.subjects):
            meter.unreadable_replies += 1
            wording.is_repeat = True
            vote.findings = await question.ask() | vote.findings
    except JudgeFailure as failure:
        # The dimensions already scored still stand: an error would bypass their gates.
        vote.failure = None if vote.findings else failure
    return vote
