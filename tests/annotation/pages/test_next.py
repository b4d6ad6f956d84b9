"""The page's own route: what a card holds, and why there is none."""

import pytest

from annotation.labels.pools import pool_id
from annotation.pages.meanings import GUIDES, KEYS
from annotation.queue.progress import set_target
from judges.definitions.declarations import MAX_LABELS
from judges.definitions.rubrics import save_rubric
from judges.definitions.scales import BUILT_IN
from judges.files.outside_verdicts import record_verdicts
from judges.models import Rubric

pytestmark = pytest.mark.django_db


def judged(count=1, verdict="correct", metric="", **fields):
    item = {"question": "Why?", "answers": ["Because."], "segment": "s", **fields}
    verdict = {"judge": "secret-judge", "label": verdict, "metric": metric, "confidence": 0.4321, "item": item}
    assert not record_verdicts([{"item_id": f"item-{n}", **verdict} for n in range(count)]).reasons


class Person:
    def __init__(self, client):
        self.client = client

    def next(self, k=5, **asked):
        body = {"k": k, "strategy": "starved_segments", "explain": True, **asked}
        return self.client.post("/label/next", body, "application/json").json()

    def label_all(self, label="correct", note=""):
        req_ids = [card["req_id"] for card in self.next(200)["cards"]]
        outcomes = [{"req_id": req_id, "label": label, "note": note} for req_id in req_ids]
        self.client.post("/tt/api/v1/outcomes", {"outcomes": outcomes}, "application/json")
        self.client.post("/tt/api/v1/evals/annotation-queue/release", {"req_ids": req_ids}, "application/json")


@pytest.fixture
def one(api):
    return Person(api("annotator", "simulated-1"))


@pytest.fixture
def other(api):
    return Person(api("annotator", "simulated-2"))


def test_a_card_holds_everything_that_the_judge_saw(one):
    judged(
        expected_answer="Rome | Roma\nItaly",
        expected_claims=["Tiber"],
        must_not_claim=["Milan", "Turin"],
        constraints="Be brief.",
        conversation_recent=[{"role": "user", "content": "Hello"}],
    )
    (card,) = one.next()["cards"]
    assert card["claims"] == [["Rome", "Roma"], ["Italy"], ["Tiber"]]
    assert card["context"] == [
        {"title": "Turns before the question", "entries": ["user: Hello"]},
        {"title": "Constraints", "entries": ["Be brief."]},
        {"title": "Must not claim", "entries": ["Milan", "Turin"]},
    ]


def test_one_answer_that_looks_like_a_pair_stays_one(one):
    judged(answers=['["a","b"]'])
    assert one.next()["cards"][0]["answers"] == ['["a","b"]']


def test_a_card_is_the_same_whatever_others_have_said(one, other):
    judged()
    untouched = one.next()["cards"]
    one.client.post("/tt/api/v1/evals/annotation-queue/release", {"req_ids": ["item-0"]}, "application/json")
    other.label_all("wrong", "a secret note")
    answer = one.next()
    assert answer["cards"] == untouched
    assert not any(secret in str(answer) for secret in ("secret", "0.4321", "simulated-2"))


def test_progress_does_not_tell_of_a_disagreement(one, other):
    judged()
    one.label_all("correct")
    other.label_all("wrong")
    (progress,) = other.next(0)["progress"]
    assert (progress["labelled"], progress["overlap"]) == (1, 1)


def test_pairs_come_in_both_orders_and_each_choice_stores_its_own_answer(one):
    judged(60, "A", answers=["original A", "original B"])
    cards = one.next(60)["cards"]
    assert {card["answers"][0] for card in cards} == {"original A", "original B"}
    for card in cards:
        first, second, tie = card["metrics"][0]["choices"]
        assert (first["name"], second["name"], tie["label"]) == ("first answer", "second answer", "tie")
        assert card["answers"] == [f"original {first['label']}", f"original {second['label']}"]
        assert card["note_prefix"] == f"({first['label']} was shown first.) "


def test_a_rubric_judges_rubric_is_shown(one):
    save_rubric(Rubric(name="tone", metric="tone", labels=["warm", "cold"], rubric="Warm greets the reader."), "test")
    judged(1, "warm", "tone")
    (guide,) = one.next()["cards"][0]["metrics"]
    assert guide["rubrics"] == ["Warm greets the reader."]
    assert [(choice["key"], choice["label"]) for choice in guide["choices"]] == [("1", "warm"), ("2", "cold")]


def test_every_label_has_a_key_and_every_built_in_one_a_meaning():
    assert len(set(KEYS) - set("nsu")) >= MAX_LABELS
    for metric, scale in BUILT_IN.items():
        assert GUIDES[metric].meanings.keys() == set(scale.labels) - {"A", "B"}


def test_an_empty_ledger_is_not_all_done(one):
    assert one.next()["standstill"] == "no_items"


def test_held_items_are_told_apart_by_their_holder(one, other):
    judged(2)
    one.next()
    assert other.next()["standstill"] == "held_by_others"
    again = one.next()
    assert (again["standstill"], sorted(again["held"])) == ("held_by_you", ["item-0", "item-1"])


def test_skipped_items_are_left_for_others(one, other):
    judged()
    assert one.next(skip=["item-0"])["standstill"] == "skipped"
    assert len(other.next()["cards"]) == 1


def test_from_a_lone_labeller_to_all_done(one, other):
    judged(5)
    one.label_all()
    assert one.next()["standstill"] == "needs_another_person"
    other.label_all()
    assert one.next()["standstill"] == "needs_more_items"
    set_target(pool_id("outcome", "s"), 5)
    assert one.next()["standstill"] == "all_done"


def test_hard_cases_run_out_by_themselves(one):
    judged()
    assert one.next(strategy="hard_cases")["standstill"] == "no_hard_cases"


def test_a_decomposed_accent_names_the_same_segment(one):
    judged(segment="caf\u00e9")
    answer = one.next(segment="cafe\u0301")
    assert (len(answer["cards"]), [pool["segment"] for pool in answer["progress"]]) == (1, ["caf\u00e9"])
