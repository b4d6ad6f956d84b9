"""The front page and the subject page."""

from datetime import UTC, datetime

import pytest

from annotation.labels.pools import pool_id_of
from annotation.queue.progress import set_target
from eirel.db import heartbeats
from eirel.models import AuditEvent
from eirel.values.formats import json_text
from evals.console.plots import PlottedRun, kappa_history
from evals.console.steps import NO_VERDICT
from evals.models import Run, Standing, Viewing
from evals.validation.readings import LOOP_HEARTBEAT
from judges import ledger
from judges.definitions.catalogue import version_of
from judges.definitions.choices import use
from judges.definitions.declarations import declare
from judges.ledger.records import NewItem, NewVerdict, Record
from judges.models import Subject
from tests.evals.console.pages import text_of
from tests.rig.ledger import gold_set, judge, label, subject, truth, with_errors


def validate_now(console, subject_id):
    return console.post(f"/admin/subjects/{subject_id}/validate/", follow=True)


def top_step(console):
    step = console.get("/admin/").context["rows"][0].step
    return step.text, step.action


def test_the_next_step_leads_all_the_way_to_promotion(console):
    subject_id = judge(with_errors(truth(60), 6))
    assert top_step(console) == ("50 more items need a label.", "label")
    label("first", truth(49))
    assert top_step(console) == ("1 more item needs a label.", "label")
    label("first", truth(50))
    label("second", truth(8))
    validate_now(console, subject_id)
    assert top_step(console) == ("12 more items need a second label.", "label")
    label("second", truth(20))
    assert top_step(console)[1] == "validate"
    assert "The run passed every floor." in text_of(validate_now(console, subject_id))
    assert "every judge in use is promoted" in text_of(console.get("/admin/"))
    assert AuditEvent.objects.filter(action="validated", actor="operator").count() == 2


def test_a_target_below_the_floor_is_the_next_step(console):
    judge(truth(5))
    set_target(pool_id_of(subject()), 0)
    assert top_step(console)[1] == "target"


def test_nobody_is_sent_to_an_empty_queue(console):
    judge(truth(5))
    label("first", truth(5))
    assert top_step(console)[1] == "import"


def test_a_demoted_judge_comes_first(console):
    judge(truth(5), subject(segment="a-thin-one"))
    steady, falling = (judge(truth(60), subject(judge=name)) for name in ("a-steady-one", "z-falling-one"))
    gold_set()
    for subject_id in (steady, falling):
        validate_now(console, subject_id)
    judge(with_errors(truth(60), 40), subject(judge="z-falling-one"))
    page = validate_now(console, falling)
    assert [event.tone for event in page.context["history"].events] == ["good", "bad"]
    rows = console.get("/admin/").context["rows"]
    assert [row.status for row in rows[:2]] == ["demoted", "not validated"] and rows[2].is_promoted
    found = console.get("/admin/subjects/", {"state": "demoted", "q": "FALLING default"}).context["page"]
    assert [row.subject["id"] for row in found] == [falling]


def test_a_replaced_version_asks_for_nothing(console):
    old = judge(with_errors(truth(60), 40))
    gold_set()
    validate_now(console, old)
    assert top_step(console)[1] == "review"
    validate_now(console, judge(truth(60), subject(model="m2")))
    assert console.get("/admin/").context["attention_count"] == 0


def test_a_judge_that_missed_the_labelled_items_is_not_sent_for_more_labels(console):
    judge(truth(60), subject(judge="thorough"))
    patchy = judge(truth(10))
    gold_set()
    assert "verdicts on 10 labelled items, and needs 50" in validate_now(console, patchy).context["row"].step.text


def test_unmeasured_never_looks_like_zero(console):
    unmeasured, at_zero = judge(truth(5), subject(segment="thin")), judge(["correct"] * 60, cost_usd=0.0, calls=1)
    gold_set()
    validate_now(console, unmeasured)
    assert "0.00" not in text_of(console.get(f"/admin/subjects/{unmeasured}/"))
    thin = text_of(console.get("/admin/subjects/", {"q": "thin"}))
    assert "not measured" in thin and "unknown" in thin and "0.00" not in thin
    validate_now(console, at_zero)
    zero = text_of(console.get("/admin/subjects/", {"q": "default"}))
    assert "<b>0.00</b>" in zero and "$0.00" in zero and "not measured" not in zero


def test_floors_show_need_against_have(console):
    subject_id = judge(with_errors(truth(60, "AB"), 20), subject("preference"))
    gold_set(classes="AB")
    floors = validate_now(console, subject_id).context["floors"]
    assert [(floor.need, floor.have, floor.is_met) for floor in floors[:5]] == [
        (50, 60, True),
        (20, 20, True),
        (0.5, pytest.approx(1 / 3), False),
        (0.6, 1, True),
        (30, 0, False),
    ]
    assert floors[5].have is None


def test_a_cell_of_the_matrix_leads_to_its_items(console):
    subject_id = judge(with_errors(truth(60), 5))
    gold_set()
    address = f"/admin/subjects/{subject_id}/disagreements/?people=wrong&judge=correct"
    validate_now(console, subject_id)
    assert f'href="{address.replace("&", "&amp;")}">2</a>' in text_of(console.get(f"/admin/subjects/{subject_id}/"))
    console.post(f"/admin/subjects/{subject_id}/unseal/")
    page = text_of(console.get(address))
    assert [number for number in range(6) if f"answer {number}<" in page] == [1, 3]


def test_drift_is_shown_with_its_counts(console):
    subject_id = judge(truth(60))
    gold_set()
    validate_now(console, subject_id)
    anchor = {
        **{"diagnosis": "traffic", "at": "2026-03-01T00:00:00Z", "size": 60, "judged": 59, "looks": 2},
        **{"agreed": 57, "agreed_at_promotion": 60, "kappa": None, "kappa_at_promotion": 1.0},
        **{"traffic": {"correct": 9, "wrong": 1}, "traffic_at_promotion": {"correct": 5, "wrong": 5}},
    }
    judge(["correct"] * 10, start=60)
    Standing.objects.update(anchor=json_text(anchor))
    set_target(pool_id_of(subject()), 100)
    page = text_of(console.get(f"/admin/subjects/{subject_id}/"))
    assert "57 of 59" in page and "<td>50%</td><td>90%</td>" in page
    assert top_step(console) == ("The traffic has shifted: 40 more items need a label.", "label")


def test_a_damaged_record_claims_nothing(console):
    subject_id = judge(truth(60))
    gold_set()
    validate_now(console, subject_id)
    Run.objects.update(record="{")
    for path in ("/admin/", f"/admin/subjects/{subject_id}/"):
        page = text_of(console.get(path))
        assert "cannot be read" in page and "not validated" in page


def test_the_front_page_shows_what_runs_and_what_it_costs(console):
    assert text_of(console.get("/admin/")).count(">stopped<") == 2
    heartbeats.beat(heartbeats.WORKER)
    heartbeats.beat(LOOP_HEARTBEAT, 90)
    replayed = NewVerdict(subject(), "replay", label="correct", calls=2, cost_usd=0.5)
    failed = NewVerdict(subject(), "live", failure="timeout", calls=1)
    ledger.store([Record(NewItem.of({"question": "q", "answers": ["a"]}, "eval", "default"), [replayed, failed])])
    page = text_of(console.get("/admin/"))
    assert page.count(">running<") == 2 and '$0.50 <span class="quiet">of $2.00' in page
    assert "3 calls, 1 of unknown price" in page and '<p class="bad">1</p>' in page


def test_a_run_without_kappa_is_a_gap_in_the_plot():
    at, measured = datetime(2026, 3, 1, tzinfo=UTC), {"kappa": 0.0, "kappa_ci": [-0.2, 0.2], "validated_n": 50}
    plot = kappa_history([PlottedRun(at, record, "") for record in (measured, measured, {}, measured)], 0.5)
    assert (len(plot.dots), len(plot.bands), len(plot.whiskers), plot.low) == (3, 1, 1, -0.5)
    assert kappa_history([PlottedRun(at, {}, "")], 0.5) is None


def test_a_failed_first_call_is_not_enough_labels(console):
    judge([""], failure="timeout")
    assert top_step(console) == (NO_VERDICT.text, "verdicts")


def test_a_judge_far_below_its_floor_is_not_sent_for_second_labels(console):
    subject_id = judge(with_errors(truth(60), 36))
    label("first", truth(60))
    validate_now(console, subject_id)
    text, action = top_step(console)
    assert action == "review" and "agrees too little" in text and "second" not in text


def test_a_narrow_demotion_gives_its_reason(console):
    subject_id = judge(truth(100))
    gold_set()
    validate_now(console, subject_id)
    judge(with_errors(truth(60), 16))
    validate_now(console, subject_id)
    assert "agrees too little" in top_step(console)[0]


def test_ties_that_wait_are_named(console):
    judge(truth(60))
    label("first", truth(50))
    label("second", with_errors(truth(20), 2))
    assert top_step(console) == ("2 more items need a third person, to break a tie.", "label")


def test_the_next_step_follows_a_rollback(console):
    old = judge(with_errors(truth(60), 40))
    gold_set()
    validate_now(console, old)
    validate_now(console, judge(truth(60), subject(model="m2")))
    use(version_of(Subject.objects.get(id=old)), "operator")
    assert top_step(console)[1] == "review"
    assert "every judge in use is promoted" not in text_of(console.get("/admin/"))


def test_sealed_cases_are_shown_only_on_request_and_only_until_more_labels_come(console):
    subject_id = judge(with_errors(truth(70), 18))
    gold_set()
    address = f"/admin/subjects/{subject_id}/disagreements/"

    def parts_shown():
        return {row["part"] for _, row in console.get(address).context["page"]}

    assert parts_shown() == {"open"} == set(Viewing.objects.values_list("part", flat=True))
    assert "Looking at them spends" in text_of(console.get(address))
    console.post(f"/admin/subjects/{subject_id}/unseal/")
    assert parts_shown() == {"open", "sealed"}
    label("first", truth(5), start=60)
    assert parts_shown() == {"open"}


def test_a_graded_judges_page_says_where_it_is_lenient(console):
    declare("stars", list("12345"), for_pairs=False)
    people = truth(100, "12345")
    subject_id = judge([max(word, "3") for word in people], subject("stars"))
    label("first", people)
    page = text_of(validate_now(console, subject_id))
    assert "It gives 3.60 on average, where people give 3.00" in page and page.count(">lenient<") == 3
