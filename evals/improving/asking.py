"""Gets a version's verdicts as cheaply as it can: from the ledger, from earlier trials, and only then by paying."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from statistics import median
from typing import Any

import orjson
from django.utils import timezone

from eirel.db.sql import atomically, chunks
from eirel.files.staging import Report, unreported
from eirel.runtime.event_loop import run_on_loop
from eirel.values.formats import counted, json_text
from eirel.values.problems import Problem
from evals.improving.following import read_whole
from evals.models import Standing, Trial
from evals.monitoring.budget import MAX_UNPRICED_CALLS, MAX_WAVE, Costs
from judges import ledger
from judges.definitions.subjects import SubjectKey, framed_digest
from judges.definitions.versions import JudgeVersion
from judges.grading.background import grade_all, job_for, pausing_failure, records_of
from judges.grading.jobs import Grading, Job
from judges.ledger.records import NewVerdict
from judges.models import Item, Purpose, Verdict
from judges.provider.asking import close_provider
from judges.provider.failures import JudgeFailure

DEFAULT_BUDGET_USD = 2.0
# A call's cost is known only afterwards. Calls go together only if each could cost this many times the dearest yet.
RESERVE = 4
# Beyond this share of outages, what is left is no fair sample.
MAX_OUTAGES = 0.05
# A hosted model can change under its name, so old answers are not kept for ever.
TRIALS_KEPT = timedelta(days=30)

Verdicts = dict[int, NewVerdict]


class OutOfBudget(Exception):
    pass


@dataclass
class Asker:
    """Asks for one run, and keeps it within its budget."""

    # None is no limit.
    budget_usd: float | None
    stop: threading.Event
    report: Report = unreported
    spent_usd: float = 0
    priced_calls: int = 0
    unpriced_calls: int = 0
    costs: Costs = field(default_factory=lambda: Costs(None))

    @property
    def cost_usd(self) -> float | None:
        """None if calls were made, and none had a known price."""
        return None if self.unpriced_calls and not self.priced_calls else round(self.spent_usd, 12)

    def afresh(self, jobs: dict[int, Job], stage: str) -> Iterator[dict[int, Grading]]:
        """A wave at a time, by item. One job goes first, to find out cheaply whether the provider works at all."""
        waiting, most, outages = list(jobs), 1, 0
        while waiting:
            self.report(stage, len(jobs) - len(waiting), len(jobs))
            size = self.room_for(jobs[pk] for pk in waiting[:most])
            wave, waiting = waiting[:size], waiting[size:]
            gradings = grade_all([jobs[pk] for pk in wave], self.stop)
            for grading in gradings:
                if not grading.job.version.is_embedded:
                    self.pay(grading.verdicts[0].calls, grading.cost_usd)
            self.costs.note(gradings)
            yield dict(zip(wave, gradings, strict=True))
            failures = [each.failure for each in gradings if each.failure and not each.failure.kind.is_content]
            if failure := pausing_failure(gradings):
                raise failure
            if self.stop.is_set():
                raise JudgeFailure("interrupted")
            outages += len(failures)
            if outages > max(1, MAX_OUTAGES * len(jobs)) or len(failures) == size > 1:
                detail = f"The provider failed on {counted(outages, 'item')}. {failures[0].detail}"
                raise Problem(502, "provider_error", detail)
            most = min(MAX_WAVE, most * 4)
        if jobs:
            self.report(stage, len(jobs), len(jobs))

    def room_for(self, jobs: Iterable[Job]) -> int:
        """How many of these may go now. The last of the budget goes on one call at a time."""
        room, reserved, unpriced = 0, self.spent_usd, self.unpriced_calls
        for job in jobs:
            if self.budget_usd is not None and not job.version.is_embedded:
                if self.spent_usd >= self.budget_usd:
                    break
                cost = self.costs.likely_and_most(job)
                unpriced += len(job.models) if cost is None else 0
                likely = cost[0] if cost else 0
                if reserved + likely * (RESERVE if room else 1) > self.budget_usd or unpriced > MAX_UNPRICED_CALLS:
                    break
                reserved += likely * RESERVE
            room += 1
        if not room:
            raise OutOfBudget
        return room

    def afford(self, jobs: Iterable[Job]) -> None:
        """For one call that is as large as all of these."""
        likely = sum(cost[0] for cost in map(self.costs.likely_and_most, jobs) if cost)
        if self.budget_usd is not None and self.spent_usd + likely >= self.budget_usd:
            raise OutOfBudget

    def pay(self, calls: int, cost_usd: float | None) -> None:
        self.spent_usd += cost_usd or 0
        if cost_usd is None:
            self.unpriced_calls += calls
        else:
            self.priced_calls += calls

    def on_trial(self, version: JudgeVersion, subject: SubjectKey, item_pks: Iterable[int], stage: str) -> Verdicts:
        """For a version that may never be stored. Only labels and scores are kept, and none of the judge's prose."""
        jobs, verdicts = jobs_for(version, subject.metric, item_pks), Verdicts()
        keys = {
            pk: framed_digest(version.id, subject.metric, job.item.digest, job.item.case) for pk, job in jobs.items()
        }
        known = recall(keys.values())
        for wave in self.afresh({pk: job for pk, job in jobs.items() if keys[pk] not in known}, stage):
            said = {keys[pk]: verdict_on(subject.metric, grading) for pk, grading in wave.items()}
            answers = {key: [each.label, each.score] for key, each in said.items() if each.is_evidence}
            keep(answers)
            known |= answers
        for pk in jobs:
            if answer := known.get(keys[pk]):
                verdicts[pk] = NewVerdict(subject, Purpose.REPLAY, label=answer[0], score=answer[1])
        return verdicts

    def replay(self, version: JudgeVersion, subject: SubjectKey, item_pks: Sequence[int], stage: str) -> None:
        """Has a stored version judge those of the items that it has not, for the ledger."""
        judged = stored_verdicts(subject, item_pks)
        for wave in self.afresh(jobs_for(version, subject.metric, (pk for pk in item_pks if pk not in judged)), stage):
            atomically(partial(ledger.store, records_of(list(wave.values()))))


@contextmanager
def asking(budget_usd: float | None, report: Report) -> Iterator[Asker]:
    """For a command, which has the provider to itself."""
    stop = threading.Event()
    try:
        yield Asker(budget_usd, stop, report)
    finally:
        stop.set()
        run_on_loop(close_provider())


def jobs_for(version: JudgeVersion, metric: str, item_pks: Iterable[int]) -> dict[int, Job]:
    """In the order given, without the items that this version cannot judge on this metric."""
    jobs = {}
    for pks in chunks(item_pks):
        items = Item.objects.in_bulk(pks)
        for item in filter(None, map(items.get, pks)):
            if (job := job_for(item, version, Purpose.REPLAY)) and metric in job.subjects:
                jobs[item.pk] = job
    return jobs


def verdict_on(metric: str, grading: Grading) -> NewVerdict:
    return next(verdict for verdict in grading.verdicts if verdict.subject.metric == metric)


def median_latency(verdicts: Iterable[NewVerdict]) -> float | None:
    known = [verdict.latency_ms for verdict in verdicts if verdict.latency_ms is not None and not verdict.is_reused]
    return median(known) if known else None


def stored_verdicts(subject: SubjectKey, item_pks: Iterable[int]) -> Verdicts:
    """The latest on each item, abstentions included, unless judge drift has voided it."""
    voided = Standing.objects.filter(subject=subject.id).values_list("voided_through", flat=True).first() or 0
    rows = Verdict.objects.filter(subject=subject.id, is_evidence=True, swapped=False).defer("raw_reply")
    return {
        row.item_id: read_whole(row, subject)
        for pks in chunks(item_pks)
        for row in rows.filter(item__in=pks).order_by("at", "id")
        if row.pk > voided
    }


def recall(keys: Iterable[str]) -> dict[str, Any]:
    found = (Trial.objects.filter(key__in=chunk).values_list("key", "answer") for chunk in chunks(keys))
    return {key: orjson.loads(answer) for rows in found for key, answer in rows}


def keep(answers: dict[str, Any]) -> None:
    trials = [Trial(key=key, answer=json_text(answer)) for key, answer in answers.items()]
    Trial.objects.bulk_create(trials, ignore_conflicts=True)


def forget_old_trials() -> None:
    if (old := Trial.objects.filter(at__lt=timezone.now() - TRIALS_KEPT)).exists():
        old.delete()
