"""Runs `tune` and `cascade` in a worker, for the console's buttons."""

import logging
from collections.abc import Mapping
from functools import partial
from typing import Any

from django.db import transaction
from django.utils import timezone

from eirel.db import heartbeats
from eirel.runtime.wakeups import shutting_down, wake
from eirel.values.formats import json_text
from eirel.values.problems import Problem
from evals.improving.asking import Asker
from evals.improving.cascading import cascade
from evals.improving.tuning import tune
from evals.models import Improvement
from judges.models import Subject

logger = logging.getLogger(__name__)

TASK = "evals.run_improvements"


def ask_for(subject: Subject, kind: str, options: dict[str, Any], actor: str) -> Improvement:
    """A second click gets the job that is already under way."""
    job, _ = Improvement.objects.get_or_create(
        {"options": options, "actor": actor}, subject=subject, kind=kind, ended_at=None
    )
    transaction.on_commit(partial(wake, TASK))
    return job


def run_waiting() -> None:
    """One at a time. A job whose worker was killed is taken up again, and finds the calls that it had paid for."""
    unfinished = Improvement.objects.filter(ended_at=None).select_related("subject__membership__pool").order_by("id")
    if unfinished.exists():
        with heartbeats.exclusively("improving") as is_ours:
            while is_ours and not shutting_down.is_set() and (job := unfinished.first()):
                _run(job)


def _run(job: Improvement) -> None:
    row, earlier = Improvement.objects.filter(pk=job.pk), job.cost_usd or 0

    def report(stage: str, done: int, total: int | None) -> None:
        row.update(stage=stage, done=done, total=total, cost_usd=asker.cost_usd)

    asker = Asker(job.options["budget"], shutting_down, report, spent_usd=earlier, priced_calls=int(bool(earlier)))
    report("Reading the evidence", 0, None)
    try:
        ending = {"result": json_text(_result_of(job, asker))}
    except Problem as problem:
        if shutting_down.is_set():
            return report("", 0, None)
        ending = {"error": problem.detail}
    except Exception:
        # Left unfinished, it would fail again on every tick, and hold up the jobs behind it.
        logger.exception("The %s of %s failed", job.kind, job.subject_id)
        ending = {"error": "An unexpected fault stopped it. The worker's log has the details."}
    row.update(ended_at=timezone.now(), cost_usd=asker.cost_usd, **ending)


def _result_of(job: Improvement, asker: Asker) -> Mapping[str, Any]:
    if job.kind == Improvement.Kind.TUNE:
        return tune(job.subject, asker, job.actor)
    return cascade(job.subject, job.options["first"], job.options["tolerance"], asker, job.actor)
