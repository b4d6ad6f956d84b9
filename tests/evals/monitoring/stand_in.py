"""Traffic that a stand-in provider can judge perfectly."""

import threading
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from annotation.labels import labelling
from evals.models import Standing
from evals.monitoring.loop import tick
from evals.validation import readings
from judges import ledger
from judges.grading.background import grade_all
from judges.grading.calls import configured_judge
from judges.models import Subject
from tests.rig.provider import MODEL, verdict
from tests.rig.service import eval_request, pair_request


def honest(request):
    """Answers carry their own truth, so that the stand-in can be a perfect judge."""
    if request.data("answer_a"):
        return verdict(winner="A" if request.data("answer_a").startswith("good") else "B")
    return verdict(outcome="correct" if request.data("answer").startswith("good") else "wrong")


def traffic(numbers, role="eval", is_good=lambda number: number % 2 == 0):
    """Returns each item's id and true label."""
    answers = [(f"good {n}", f"bad {n}") if is_good(n) else (f"bad {n}", f"good {n}") for n in numbers]
    bodies = [eval_request(pair[0]) if role == "eval" else pair_request(*pair) for pair in answers]
    jobs = [configured_judge(role).call(body, "live").jobs[0] for body in bodies]
    records = [grading.record for grading in grade_all(jobs, threading.Event())]
    with transaction.atomic():
        ledger.store(records)
    words = ("wrong", "correct") if role == "eval" else ("B", "A")
    return [{"req_id": job.item.req_id, "label": words[is_good(n)]} for job, n in zip(jobs, numbers, strict=True)]


def labelled_traffic(count=60, role="eval", **how):
    rows = traffic(range(count), role, **how)
    labelling.submit(rows, "first")
    labelling.submit(rows[:20], "second")
    return rows


def reading(name=MODEL):
    return readings.reading_of(Subject.objects.get(model=name))


def a_day_passes(days=1):
    Standing.objects.exclude(anchored_at=None).update(anchored_at=timezone.now() - timedelta(days=days))
    tick()
    return reading()
