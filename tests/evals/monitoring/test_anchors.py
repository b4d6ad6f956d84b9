"""The daily look at a promoted judge."""

import threading
from datetime import timedelta

import pytest
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from annotation.labels import labelling
from annotation.queue.progress import progress_of
from evals.models import AnchorSet
from evals.monitoring.anchors import failed_anchors
from evals.monitoring.loop import tick
from evals.validation.history import history
from evals.validation.parts import Part, cases_seen
from judges import ledger
from judges.definitions.catalogue import remember
from judges.definitions.declarations import declare
from judges.grading.background import grade_all
from judges.grading.calls import find_judge
from judges.models import Rubric, Subject, Verdict
from tests.evals.monitoring.stand_in import a_day_passes, honest, labelled_traffic, reading, traffic
from tests.rig.provider import error, verdict
from tests.rig.service import eval_request

pytestmark = pytest.mark.django_db(transaction=True)


def lenient_on_some(request):
    return verdict() if request.data("answer")[-1] in "135" else honest(request)


def test_a_steady_judge_keeps_its_promotion_and_anchors_never_feed_the_gate(model):
    labelled_traffic(120)
    tick(), tick()
    assert (reading()["anchor"], model.calls) == (None, 120)
    row = a_day_passes()
    assert (row["state"], row["anchor"]["diagnosis"], row["anchor"]["size"], row["anchor"]["agreed"]) == (
        "promoted",
        "neither",
        100,
        100,
    )
    assert (model.calls, len(history(Subject.objects.get())["records"])) == (220, 1)


def test_judge_drift_demotes_and_voids_the_old_verdicts(model, command):
    labelled_traffic(100)
    tick()
    model.respond = lenient_on_some
    row = a_day_passes()
    assert (row["state"], row["anchor"]["diagnosis"], Subject.objects.get().assurance) == (
        "never_validated",
        "judge",
        "",
    )
    assert history(Subject.objects.get())["demotions"][0]["cause"] == "judge_drift"
    assert "JudgeValidationMinN" in command("validate")
    tick()
    assert (reading()["state"], reading()["kappa"]) == ("never_validated", pytest.approx(0.4))


def test_traffic_drift_asks_for_fresh_labels_once(model):
    labelled_traffic(200)
    tick()
    traffic(range(1000, 1300), is_good=lambda number: number % 10 == 0)
    for _ in range(2):
        row = a_day_passes()
        assert (row["state"], row["anchor"]["diagnosis"]) == ("promoted", "traffic")
        assert (progress_of()[0].target, progress_of()[0].is_starved) == (250, True)


def test_an_outage_is_not_drift(model):
    labelled_traffic()
    tick()
    model.respond = lambda _: error(402)
    row = a_day_passes()
    assert (row["state"], row["anchor"]) == ("promoted", None)


def test_the_anchors_that_failed_can_be_listed_and_a_repromotion_clears_the_alarm(model):
    labelled_traffic(100)
    tick()
    model.respond = lenient_on_some
    assert a_day_passes()["demotion"]["cause"] == "judge_drift"
    failed = failed_anchors(Subject.objects.get(), list(Part), "admin")
    assert {each.item.fields["answers"][0][-1] for each in failed} == set("135")
    assert (len(failed), failed[0][2:]) == (30, ("wrong", "wrong", "correct"))
    assert cases_seen("outcome", timezone.now()) == {failed[0].item.case}
    model.respond = honest
    tick()
    assert (reading()["state"], reading()["anchor"], reading()["demotion"]) == ("promoted", None, None)


def test_a_clock_that_is_set_back_stops_neither_looks_nor_revalidation(model):
    labelled_traffic(100)
    tick()
    Verdict.objects.update(at=F("at") + timedelta(days=30))
    model.respond = lenient_on_some
    assert a_day_passes(days=-30)["anchor"]["diagnosis"] == "judge"
    tick()
    assert reading()["kappa"] == pytest.approx(0.4)


def test_anchors_are_picked_by_class_and_again_when_the_gold_set_has_grown(model):
    def is_good(number):
        return number % 10 != 0

    labelled_traffic(60, is_good=is_good)
    tick()
    labelling.submit(traffic(range(60, 300), is_good=is_good), "first")
    tick()
    labelling.submit(traffic(range(300, 320), is_good=is_good), "first")
    tick()
    assert [(len(each.gold), sum(each.gold)) for each in AnchorSet.objects.order_by("id")] == [(60, 6), (100, 30)]
    model.respond = lambda request: (
        verdict() if request.data("answer")[-2:] in {"20", "40", "60", "80", "00"} else honest(request)
    )
    row = a_day_passes()
    assert (row["anchor"]["diagnosis"], row["anchor"]["kappa"]) == ("judge", pytest.approx(0.67, abs=0.02))


@pytest.mark.parametrize(("shift", "diagnosis"), [(0.2, "neither"), (-1.5, "judge")])
def test_drift_on_a_graded_scale(model, shift, diagnosis):
    declare("tone", ["-2", "-1", "0", "1", "2"], False, bounds=(-2, 2))
    Rubric.objects.create(name="tone", metric="tone", labels=[], rubric="Rate the tone.")

    def rate(by):
        model.respond = lambda request: verdict(label=max(-2, min(2, int(request.data("answer")[-1]) % 5 - 2 + by)))

    rate(0)
    jobs = [find_judge("tone").call(eval_request(f"answer {number}"), "live").jobs[0] for number in range(60)]
    remember(jobs[0].version)
    with transaction.atomic():
        ledger.store([grading.record for grading in grade_all(jobs, threading.Event())])
    rows = [{"req_id": job.item.req_id, "metric": "tone", "label": str(n % 5 - 2)} for n, job in enumerate(jobs)]
    labelling.submit(rows, "first"), labelling.submit(rows[:20], "second")
    tick()
    assert (reading()["state"], reading()["kappa"]) == ("promoted", 1)
    rate(shift)
    assert a_day_passes()["anchor"]["diagnosis"] == diagnosis
    assert {each.gold for each in failed_anchors(Subject.objects.get(), list(Part), "admin")} >= {"-1", "0", "1"}
