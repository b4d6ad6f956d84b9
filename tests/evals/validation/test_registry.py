import json
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.core.management import CommandError
from django.db import connection
from django.utils.timezone import now

from annotation.floors import Floors
from annotation.queue.progress import progress_of
from evals.models import Run
from evals.monitoring.loop import tick
from evals.validation import registry, runs
from judges.models import Import, Subject
from tests.evals.validation.asking import JUDGES, kinds, promoted_subject, validate
from tests.rig.ledger import gold_set, judge, label, subject, truth, with_errors
from tests.rig.service import API


def test_an_empty_registry(admin, command):
    document = admin.get(JUDGES).json()
    assert list(document) == ["auto_validate", "subjects_observed", "subjects", "validation_state", "notes"]
    assert list(document.values())[:4] == [False, 0, [], "empty"]
    assert admin.get(f"{JUDGES}/000000000000/history").json()["code"] == "not_found"
    with pytest.raises(CommandError):
        command("validate", "--require-promoted")


def test_unmeasured_is_null_or_absent(admin):
    subject_id = judge(truth(49))
    (row,) = admin.get(JUDGES).json()["subjects"]
    assert not row.keys() & {"kappa", "validated_n", "swap_flip", "last_run", "next_trigger"}
    assert [row[key] for key in ("iaa", "floors", "spend", "selective_risk", "anchor")] == [None] * 5
    gold_set(49)
    row = validate(admin, subject_id)
    assert (row["state"], row["iaa"], "kappa" in row, "validated_n" in row) == ("never_validated", None, False, False)
    assert [(each["floor"], each["need"], each["have"]) for each in row["refusals"]] == [
        ("JudgeValidationMinN", 50, 49)
    ]


def test_a_lone_labeller_sees_kappa_and_zero_is_a_measurement(admin):
    subject_id = judge(["correct"] * 60)
    label("first", truth(60))
    row = validate(admin, subject_id)
    assert (row["kappa"], row["validated_n"], row["iaa"]) == (0, 60, None)
    assert "second person to label 20 items" in row["refusals"][0]["text"]


def test_the_keys_and_their_order(admin):
    subject_id = promoted_subject(admin)
    row = admin.get(JUDGES).json()["subjects"][0]
    assert list(row)[:12] == [
        *("subject", "state", "kappa", "validated_n", "iaa", "gold_revision", "floors_applied", "floors"),
        *("spend", "selective_risk", "anchor", "last_run"),
    ]
    assert list(row["subject"]) == ["id", "judge_id", "model", "prompt_sha", "eval_ver", "metric", "segment"]
    assert list(row["floors"].values()) == [50, 20, 30, 0.5, 0.6, 0.1]
    assert (row["confusion"], row["per_class"]["wrong"]["recall"]) == ([[27, 3], [2, 28]], 28 / 30)
    assert row["kappa_ci"][0] < row["kappa"] < row["kappa_ci"][1]
    (record,) = admin.get(f"{JUDGES}/{subject_id}/history").json()["records"]
    assert list(record)[:9] == [
        "at",
        "version",
        "promoted",
        "kappa",
        "validated_n",
        "iaa",
        "floors_applied",
        "floors",
        "gold_revision",
    ]
    assert record["version"] == "model=m1\x1fprompt=p\x1fver=v"


def test_rows_sort_bytewise(admin):
    for name in ("b", "é", "B", "a"):
        judge(truth(1), subject(judge=name))
    assert [row["subject"]["judge_id"] for row in admin.get(JUDGES).json()["subjects"]] == ["B", "a", "b", "é"]


def test_a_whole_life_on_the_timeline(admin):
    subject_id = promoted_subject(admin)
    validate(admin, subject_id), validate(admin, subject_id)
    label("first", with_errors(truth(40), 40), start=20)
    assert validate(admin, subject_id)["state"] == "never_validated"
    validate(admin, subject_id), validate(admin, subject_id)
    assert Subject.objects.get().assurance == ""
    gold_set(60)
    validate(admin, subject_id)
    history = admin.get(f"{JUDGES}/{subject_id}/history").json()
    assert kinds(admin, subject_id) == ["promoted", "repromoted", "demoted", "refused", "repromoted"]
    assert [record["promoted"] for record in history["records"]] == [True, False, False, False, True, True, True]
    assert [notice["cause"] for notice in history["demotions"]] == ["refused"]


def test_a_new_version_must_earn_its_own_promotion(admin):
    promoted_subject(admin)
    new = judge(truth(3), subject(model="m2"))
    assert [row["state"] for row in admin.get(JUDGES).json()["subjects"]] == ["promoted", "version_changed"]
    assert validate(admin, new)["state"] == "version_changed"
    judge(truth(60), subject(model="m2"))
    validate(admin, new)
    assert kinds(admin, new) == ["reset_version_change", "refused", "repromoted"]


def test_only_the_latest_verdict_counts_and_an_outage_is_none(admin):
    subject_id = judge(with_errors(truth(60), 60))
    judge(truth(60))
    judge([""] * 60, failure="timeout")
    judge([""] * 2, failure="unreadable")
    gold_set(60)
    row = validate(admin, subject_id)
    assert (row["kappa"], row["validated_n"], row["abstained_n"]) == (1, 58, 2)


def test_swap_pairs(admin):
    key, answers = subject("preference"), truth(60, "AB")
    judge(answers, key)
    gold_set(60, classes="AB")
    assert "swap_flip" not in validate(admin, key.id)
    judge([*with_errors(answers[:40], 4), ""], key, swapped=True)
    row = validate(admin, key.id)
    assert (row["state"], row["swap_flip"], row["swap_pairs"], row["kappa"]) == ("promoted", 0.1, 40, 1)


def test_a_promotion_is_provisional_until_the_evidence_is_strong(admin):
    subject_id = promoted_subject(admin, errors=9)
    row = validate(admin, subject_id)
    assert (row["assurance"], row["labels_needed"] > 0) == ("provisional", True)
    judge(truth(200), start=60)
    label("first", truth(200), start=60)
    row = validate(admin, subject_id)
    assert (row["assurance"], row["labels_needed"]) == ("certified", 0)


def test_an_inconclusive_run_reopens_the_queue_up_to_300(admin):
    for count, target in ((50, 100), (50, 100), (100, 150), (280, 300), (320, 300)):
        subject_id = judge(with_errors(truth(count), round(count * 0.27)))
        gold_set(count)
        label("second", truth(count))
        validate(admin, subject_id)
        assert progress_of()[0].target == target


def test_a_clear_failure_asks_for_no_more_labels(admin):
    subject_id = judge(with_errors(truth(60), 35))
    gold_set(60)
    validate(admin, subject_id)
    assert not progress_of()[0].is_starved


def test_a_damaged_record_claims_nothing_until_the_loop_has_run_again(admin, settings):
    promoted_subject(admin)
    Run.objects.update(record='{"promoted": tr')
    document = admin.get(JUDGES).json()
    assert (document["validation_state"], document["subjects"][0]["state"]) == ("unrestorable", "never_validated")
    assert subject().id in document["validation_state_detail"]
    settings.AUTO_VALIDATE = False
    tick()
    assert Subject.objects.get().assurance == ""
    settings.AUTO_VALIDATE = True
    tick()
    assert admin.get(JUDGES).json()["validation_state"] == "restored"


def test_spend(admin):
    judge(truth(4), calls=1, cost_usd=0.25)
    judge(truth(1), calls=2)
    judge(truth(1), subject(judge="unpriced"), calls=1)
    total = {"usd": 1, "calls": 6, "unpriced_calls": 2}
    assert [row["spend"] for row in admin.get(JUDGES).json()["subjects"]] == [
        total | {"by_purpose": {"import": total}},
        None,
    ]


def test_the_command_prints_the_apis_documents(admin, command):
    subject_id = promoted_subject(admin)
    printed = json.loads(command("validate", "--json"))
    assert printed == {
        "judges": admin.get(JUDGES).json(),
        "history": [admin.get(f"{JUDGES}/{subject_id}/history").json()],
        "notes": [],
    }


def test_the_loop_validates_only_what_changed(admin, settings):
    def runs_after(change):
        before = Run.objects.count()
        change()
        tick()
        return Run.objects.count() - before

    judge(truth(60), subject(judge="rival"))
    assert runs_after(lambda: judge(truth(70))) == 0
    assert runs_after(gold_set) == 2
    assert runs_after(gold_set) == 0
    assert runs_after(lambda: judge(truth(5), start=65)) == 0
    assert runs_after(lambda: judge(truth(5))) == 1
    assert runs_after(lambda: setattr(settings, "FLOORS", Floors(judge_kappa_floor=0.9))) == 2
    settings.AUTO_VALIDATE = False
    assert runs_after(lambda: judge(truth(5))) == 0


def test_no_run_starts_while_an_import_is_half_stored(admin):
    subject_id = judge(truth(60))
    gold_set(60)
    Import.objects.create(actor="test", file_name="half.csv", state="storing", at=now(), worked_at=now())
    tick()
    assert (validate(admin, subject_id)["code"], Run.objects.count()) == ("conflict", 0)
    Import.objects.update(state="stored")
    tick()
    assert Run.objects.count() == 1


def test_a_label_that_arrives_during_a_run_raises_no_target(admin, monkeypatch):
    subject_id, assess = judge(truth(60)), runs.assess
    gold_set(49)
    monkeypatch.setattr(runs, "assess", lambda *arguments: (gold_set(50), assess(*arguments))[1])
    assert validate(admin, subject_id)["refusals"][0]["have"] == 49
    assert progress_of()[0].target == 50


def test_two_runs_at_once_make_one_transition(transactional_db, admin, monkeypatch):
    subject_id = judge(truth(60))
    gold_set(60)
    registry.observe_new_subjects()
    both_have_read, assess = Barrier(2), runs.assess
    monkeypatch.setattr(runs, "assess", lambda *arguments: (both_have_read.wait(20), assess(*arguments))[1])

    def run(_):
        try:
            return runs.validate(Subject.objects.all())
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as threads:
        assert sorted(threads.map(run, range(2))) == [0, 1]
    assert kinds(admin, subject_id) == ["promoted"]


def test_disagreements_are_paged_and_filtered(admin):
    path = f"{JUDGES}/{promoted_subject(admin)}/disagreements"
    first = admin.get(path, {"limit": 3}).json()
    rest = admin.get(path, {"offset": first["next_offset"]}).json()
    assert sorted(item["req_id"] for item in first["items"] + rest["items"]) == [f"default-{n}" for n in range(5)]
    assert (first["total"], rest["next_offset"]) == (5, None)
    item, *others = admin.get(path, {"gold": "wrong"}).json()["items"]
    assert (item["judge"], item["labels"], len(others)) == ("correct", {"first": "wrong", "second": "wrong"}, 1)


def test_outside_verdicts_stand_or_fall_alone(admin):
    judge(truth(1))
    rows = [
        {"req_id": "default-0", "judge": "theirs", "label": "no", "confidence": 0.8},
        {"req_id": "new", "judge": "theirs", "label": None, "item": {"question": "q", "answers": ["a"]}},
        {"req_id": "default-0", "judge": "theirs", "label": "yes", "item": {"question": "other", "answers": ["a"]}},
        {"req_id": "unknown", "judge": "theirs", "label": "yes"},
    ]
    receipt = admin.post(f"{API}/evals/verdicts", {"verdicts": rows}, "application/json").json()
    assert (receipt["accepted"], [row["index"] for row in receipt["rejected"]]) == (2, [2, 3])
    theirs = Subject.objects.get(judge_id="theirs", model="theirs")
    assert sorted(theirs.verdicts.values_list("label", flat=True)) == ["", "wrong"]
