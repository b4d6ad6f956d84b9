from datetime import timedelta

import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from annotation.labels.gold import GoldSet
from annotation.labels.tally import strict_majority
from annotation.models import Label, Pool
from annotation.queue import leases
from annotation.queue.retention import apply_retention
from eirel.models import User
from judges.models import Call, Item, SubjectSpend, Verdict
from tests.rig.ledger import judge, label, name, subject, truth
from tests.rig.service import API


def post(client, rows):
    response = client.post(f"{API}/outcomes", {"outcomes": rows}, "application/json")
    assert response.status_code == 200, response.content
    return response.json()


def gold(segment="default"):
    return GoldSet.of(Pool.objects.get(segment=segment))


def test_one_bad_row_costs_none_of_the_others(api):
    judge(truth(3))
    bad = [
        {"req_id": "unknown", "label": "correct"},
        {"req_id": name(1), "label": "splendid"},
        {"req_id": name(1), "label": "A", "metric": "preference"},
        {"req_id": name(1), "label": "correct", "annotator": "somebody else"},
        {"req_id": name(1), "label": "correct", "note": "\0"},
        {"req_id": "\ud800", "label": "correct"},
        {"req_id": name(1)},
        7,
    ]
    receipt = post(
        api("annotator"), [{"req_id": name(0), "label": "Correct "}, *bad, {"req_id": name(2), "label": "no"}]
    )
    assert (receipt["accepted"], [row["index"] for row in receipt["rejected"]]) == (2, list(range(1, 9)))
    assert receipt["rejected"][1]["req_id"] == name(1)
    assert list(Label.objects.order_by("id").values_list("annotator", "label")) == [
        ("annotator", "correct"),
        ("annotator", "wrong"),
    ]


def test_an_admin_may_name_another_annotator(api):
    judge(truth(1))
    assert post(api(), [{"req_id": name(0), "label": "wrong", "annotator": "no account"}])["accepted"] == 1
    assert gold().items[0].votes == {"no account": "wrong"}


def test_an_item_with_several_metrics_needs_one_named(api):
    judge(["pass"], subject("grounded_correctness"))
    judge(["pass"], subject("instruction_safety"))
    receipt = post(
        api(),
        [{"req_id": name(0), "label": "pass"}, {"req_id": name(0), "label": "fail", "metric": "instruction_safety"}],
    )
    assert receipt["accepted"] == 1
    assert "grounded_correctness, instruction_safety" in receipt["rejected"][0]["reason"]


def test_a_repeat_changes_nothing_and_a_correction_keeps_the_history(db):
    judge(truth(1))
    label("first", ["correct"], note="why")
    before = (gold().revision, Pool.objects.get().label_revision)
    label("first", ["correct"])
    assert (Label.objects.count(), gold().revision, Pool.objects.get().label_revision) == (1, *before)
    label("first", ["wrong"])
    assert (Label.objects.count(), gold().items[0].majority) == (2, "wrong")
    label("first", ["(withdrawn)"])
    assert (Label.objects.count(), gold().items) == (3, [])


def test_people_agree_on_classes_and_a_tie_waits(db):
    judge(truth(2))
    label("first", ["hallucinated", "correct"])
    label("second", ["refused", "wrong"])
    assert ([item.majority for item in gold().items], len(gold().admitted), len(gold().overlap)) == (
        ["wrong", ""],
        1,
        2,
    )
    assert (gold().classes, gold().class_index["disputed"]) == (["correct", "wrong"], 1)
    label("third", ["disputed", "correct"])
    assert ([item.majority for item in gold().items], gold().classes) == (
        ["wrong", "correct"],
        ["correct", "partial", "wrong"],
    )


def test_the_revision_ignores_the_order_of_arrival(db):
    judge(truth(4))
    label("first", truth(4))
    label("second", truth(2))
    revision = gold().revision
    label("second", ["wrong"] * 2)
    assert gold().revision != revision
    label("second", ["wrong"], start=1)
    label("second", ["correct"])
    assert gold().revision == revision
    assert len(revision) == 7


@given(st.lists(st.sampled_from("abc"), max_size=7))
def test_a_majority_is_strict(votes):
    assert strict_majority(votes) == "".join(name for name in "abc" if votes.count(name) > len(votes) / 2)


def test_without_capture_no_judged_text_is_stored(db, settings):
    settings.CAPTURE_CONTENT = False
    judge(truth(2), raw_reply="It says answer 0", detail={"guidance": "About answer 0", "failure_mode": "off_topic"})
    assert "answer" not in str([*Item.objects.values_list(), *Verdict.objects.values_list()])
    label("first", ["correct"])
    settings.CAPTURE_CONTENT = True
    reader = User.objects.create(username="reader")
    assert leases.claim(reader, 5, "starved_segments").items == []
    judge(truth(2))
    assert len(leases.claim(reader, 5, "starved_segments").items) == 2


@pytest.mark.parametrize(("days", "kept"), [(0, range(5)), (30, range(1, 5))])
def test_retention_spares_labelled_leased_and_recently_judged_items(db, settings, days, kept):
    settings.RETENTION_DAYS = days
    judge(["correct", "correct", "", "correct"])
    long_ago = timezone.now() - timedelta(days=31)
    Item.objects.update(created_at=long_ago)
    Verdict.objects.update(at=long_ago)
    Call.objects.update(at=long_ago)
    label("first", ["correct"], start=1)
    leases.claim(User.objects.create(username="holder"), 1, "hard_cases")
    judge(truth(2), start=3)
    assert apply_retention() == 5 - len(kept)
    assert sorted(Item.objects.values_list("req_id", flat=True)) == [name(number) for number in kept]
    assert SubjectSpend.objects.get().verdicts == 5
