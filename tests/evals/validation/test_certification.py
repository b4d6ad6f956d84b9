"""Cases, skips, fresh labels and many versions."""

import random
from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.labels.pools import pool_id_of
from annotation.queue import leases
from annotation.queue.progress import progress_of, set_target
from eirel.models import AuditEvent, User
from tests.evals.validation.asking import JUDGES, kinds, promoted_subject, validate
from tests.rig.ledger import gold_set, judge, label, subject, traffic, truth, with_errors, work

POOL = pool_id_of(subject())


@pytest.fixture(autouse=True)
def seeded_keys():
    random.seed(0)


def wrong_every(count, every):
    return [with_errors([word], number % every == 0)[0] for number, word in enumerate(truth(count))]


def true_label(number):
    return truth(2)[number % 2]


@pytest.mark.parametrize(("cases", "assurance"), [(19, "provisional"), (41, "certified")])
def test_certification_needs_enough_cases(admin, cases, assurance):
    subject_id = traffic(wrong_every(400, 29), cases=[number % cases for number in range(400)])
    gold_set(400)
    row = validate(admin, subject_id)
    assert (row["state"], row["assurance"], row["cases_n"]) == ("promoted", assurance, cases)
    assert ("at least 20 cases" in (row["assurance_detail"] or "")) == (cases < 20)
    assert ("`case`" in (row["assurance_detail"] or "")) == (cases < 20)


def test_skipped_items_hold_a_certification_back_until_they_are_labelled(admin):
    subject_id = traffic(wrong_every(1000, 21))
    set_target(POOL, 150)
    labelled = work(true_label, skips=lambda number: number % 4 == 1)
    row = validate(admin, subject_id)
    assert (row["state"], row["assurance"], row["skipped_n"] > 30) == ("promoted", "provisional", True)
    assert row["kappa_ci"][0] < 0.5 < 0.8 < row["kappa"]
    assert "went without a label" in row["assurance_detail"]

    # A version that has judged only the labelled items answers for the skipped ones too.
    rival = subject(model="m2")
    for number in set(labelled):
        traffic([true_label(number)], rival, start=number, calls=[0])
    row = validate(admin, rival.id)
    assert (row["kappa"], row["assurance"], row["skipped_n"] > 30) == (1, "provisional", True)

    work(true_label, people=("third",))
    row = validate(admin, subject_id)
    assert (row["assurance"], row["skipped_n"]) == ("certified", 0)


def test_a_few_skips_or_a_bare_claim_leave_a_certification_alone(admin):
    subject_id = traffic(wrong_every(1000, 21))
    set_target(POOL, 200)
    work(true_label, skips=lambda number: number % 50 == 1)
    before = validate(admin, subject_id)
    set_target(POOL, 500)
    assert len(leases.claim(User.objects.create(username="idle"), 200, "starved_segments", "").items) == 200
    after = validate(admin, subject_id)
    assert (after["assurance"], after["skipped_n"]) == ("certified", before["skipped_n"])
    assert before["skipped_n"] > 0


def test_fresh_labels_demote_a_judge_of_one_question_too(admin):
    subject_id = traffic(wrong_every(500, 11), cases=["the one"] * 500)
    gold_set(500)
    assert validate(admin, subject_id)["state"] == "promoted"
    traffic(wrong_every(60, 2), start=500, cases=["the one"] * 60, answers=range(500, 560))
    label("first", truth(60), start=500)
    assert validate(admin, subject_id)["demotion"]["cause"] == "fresh_labels"


@pytest.mark.parametrize("old_age", [timedelta(), timedelta(days=60)])
def test_fresh_labels_demote_and_the_floors_then_use_only_those(admin, old_age):
    subject_id = traffic(wrong_every(500, 11), at=timezone.now() - old_age)
    gold_set(500)
    assert validate(admin, subject_id)["assurance"] == "certified"
    traffic([with_errors([word], number % 4 < 2)[0] for number, word in enumerate(truth(200))], start=500)
    label("first", truth(40), start=500)
    row = validate(admin, subject_id)
    assert (row["state"], row["demotion"]["cause"]) == ("never_validated", "fresh_labels")
    assert "κ is 0.00 on the 40 newest items" in row["demotion"]["detail"]
    assert [(each["floor"], each["have"]) for each in row["refusals"]] == [("JudgeValidationMinN", 40)]

    assert min(work(true_label)) >= 500
    row = validate(admin, subject_id)
    assert (row["state"], row["kappa"] < 0.3, 50 <= row["validated_n"] <= 200) == ("never_validated", True, True)
    assert ([each["floor"] for each in row["refusals"]], bool(row["labels_since"])) == (["JudgeKappaFloor"], True)
    assert kinds(admin, subject_id) == ["promoted", "demoted", "refused"]


def test_one_wrong_label_on_a_flood_of_new_traffic_demotes_nobody(admin):
    subject_id = promoted_subject(admin, 200, errors=10)
    assert validate(admin, subject_id)["assurance_detail"] is None
    traffic(truth(3000), start=200)
    row = validate(admin, subject_id)
    assert (row["assurance"], row["assurance_detail"][:21]) == ("certified", "It does not cover 94%")
    label("first", ["wrong"], start=200)
    row = validate(admin, subject_id)
    assert (row["state"], row["assurance"], row["kappa"] > 0.8) == ("promoted", "provisional", True)


def test_a_file_that_is_sorted_by_difficulty_is_no_fall(admin):
    subject_id = judge(with_errors(truth(300), 40)[::-1])
    label("first", truth(300)[::-1]), label("second", truth(20)[::-1])
    row = validate(admin, subject_id)
    assert (row["state"], row["validated_n"]) == ("promoted", 300)


def test_each_version_on_a_gold_set_needs_more_than_the_one_before(admin, command):
    for number in range(12):
        judge(wrong_every(200, 7), subject(model=f"m{number:02}"))
    gold_set(200)
    for _ in range(2):
        command("validate")
        rows = admin.get(JUDGES).json()["subjects"]
        assert [row["attempt"] for row in rows] == list(range(1, 13))
        assert (rows[0]["assurance"], rows[-1]["assurance"]) == ("certified", "provisional")


def test_validation_audits_a_raise_and_leaves_a_target_of_zero_alone(admin):
    subject_id = judge(with_errors(truth(50), 14))
    gold_set(50)
    set_target(POOL, 0)
    validate(admin, subject_id)
    assert progress_of()[0].target == 0
    set_target(POOL, 50)
    validate(admin, subject_id)
    assert progress_of()[0].target == 100
    assert subject_id in str(AuditEvent.objects.get(actor="validation").detail)
