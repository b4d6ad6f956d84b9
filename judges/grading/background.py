"""Grading that nobody is waiting for."""

import threading
from collections.abc import Sequence
from itertools import islice

from eirel.files.staging import Report, unreported
from eirel.runtime.event_loop import run_on_loop
from eirel.values.problems import Invalid
from judges.definitions.versions import JudgeVersion
from judges.grading.dispatch import drive
from judges.grading.jobs import Grading, Job, grade
from judges.ledger.records import NewItem, Record
from judges.models import Item
from judges.provider.asking import TimeLimit
from judges.provider.failures import JudgeFailure


def is_postponed(gradings: Sequence[Grading]) -> bool:
    """Whether background work failed for a cause that is not the item's, and so is still to be done."""
    failures = (grading.failure for grading in gradings if grading.failure)
    return any(failure.kind.pauses or failure.name == "interrupted" for failure in failures)


def records_of(gradings: Sequence[Grading]) -> list[Record]:
    """What background work has to store. An attempt that was postponed at no cost leaves no trace."""
    return [
        grading.record
        for grading in gradings
        if grading.verdicts and not (is_postponed([grading]) and not any(v.calls for v in grading.verdicts))
    ]


def pausing_failure(gradings: Sequence[Grading]) -> JudgeFailure | None:
    return next((g.failure for g in gradings if g.failure and g.failure.kind.pauses), None)


def grade_all(jobs: Sequence[Job], stop: threading.Event, report: Report = unreported) -> list[Grading]:
    """In the jobs' order. It stores nothing."""
    pending = enumerate(jobs)
    gradings: dict[int, Grading] = {}

    async def handle(numbered: tuple[int, Job]) -> None:
        index, job = numbered
        gradings[index] = await grade(job, TimeLimit(stop=stop))
        report("Judging", len(gradings), len(jobs))

    run_on_loop(drive(lambda count: list(islice(pending, count)), handle))
    return [gradings[index] for index in range(len(jobs))]


def job_for(item: Item, version: JudgeVersion, purpose: str, *, swapped: bool = False) -> Job | None:
    """A job that judges a stored item again, if its content is there and suits the judge."""
    if not (content := item.fields) or (swapped and not version.kind.mirrors):
        return None
    try:
        version.check(content)
    except Invalid:
        return None
    stored = NewItem(item.req_id, item.segment, item.is_pair, item.digest, item.content, item.case)
    return Job(version, content, stored, (swapped,), purpose)
