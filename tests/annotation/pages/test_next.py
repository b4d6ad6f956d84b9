"""The page's own route: what a card holds, and why there is none."""

import pytest

from annotation.labels.pools import pool_id
from annotation.pages.choices import keys_of
from annotation.queue.progress import set_target
from judges.definitions.declarations import MAX_LABELS, declare
from judges.definitions.rubrics import save_rubric
from judges.definitions.scales import BUILT_IN, Scale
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
    assert card["reference"] == "Rome | Roma\nItaly\nTiber"
    assert context_in(card) == {
        "Turns before the question": [("user", "Hello")],
        "Constraints": [("", "Be brief.")],
        "Must not claim": [("", "Milan"), ("", "Turin")],
    }


def context_in(card):
    return {part["title"]: [(each["heading"], each["text"]) for each in part["entries"]] for part in card["context"]}


def answers_in(card):
    return [answer["text"] for answer in card["answers"]]


def test_a_card_shows_a_conversation_and_its_passages_but_not_whose_answer_it_is(one):
    messages = [{"role": "user", "content": "When?"}, {"role": "agent", "content": "At nine."}]
    bundle = {"messages": messages, "contexts": ["Open at nine.", {"text": "Shut at five.", "source": "faq"}]}
    tags = {"candidate": "secret-system", "case": "secret-case", "metadata": {"trace": "secret"}}
    judged(**bundle, **tags, question=None, answers=None)
    (card,) = one.next()["cards"]
    assert context_in(card) == {
        "Conversation": [("user", "When?"), ("agent (the answer)", "At nine.")],
        "Retrieved passages": [("[1]", "Open at nine."), ("[2] faq", "Shut at five.")],
    }
    assert answers_in(card) == ["At nine."] and "secret" not in str(card)


def test_one_answer_that_looks_like_a_pair_stays_one(one):
    judged(answers=['["a","b"]'])
    assert answers_in(one.next()["cards"][0]) == ['["a","b"]']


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
    assert {answers_in(card)[0] for card in cards} == {"original A", "original B"}
    for card in cards:
        first, second, tie = card["metrics"][0]["choices"]
        assert (first["name"], second["name"], tie["label"]) == ("first answer", "second answer", "tie")
        assert answers_in(card) == [f"original {first['label']}", f"original {second['label']}"]
        assert card["shown_first"] == first["label"]


@pytest.mark.parametrize("labels", [["model_a", "model_b"], ["A", "B", "tie", "both_bad"]])
def test_a_pair_metric_of_ones_own_is_turned_back_too(one, labels):
    declare("arena", labels, for_pairs=True)
    judged(40, labels[0], "arena", answers=labels[:2])
    cards = one.next(40)["cards"]
    assert {card["shown_first"] for card in cards} == {"A", "B"}
    for card in cards:
        stored = {choice["name"]: choice["label"] for choice in card["metrics"][0]["choices"]}
        assert [stored.pop("first answer"), stored.pop("second answer")] == answers_in(card)
        assert stored == {label: label for label in labels[2:]}


def test_a_pair_whose_labels_have_no_known_mirror_is_never_shuffled(one):
    declare("arena", ["ours", "theirs"], for_pairs=True)
    judged(40, "ours", "arena", answers=["A", "B"])
    assert {tuple(answers_in(card)) for card in one.next(40)["cards"]} == {("A", "B")}


def test_a_rubric_judges_rubric_is_shown(one):
    save_rubric(Rubric(name="tone", metric="tone", labels=["warm", "cold"], rubric="Warm greets the reader."), "test")
    judged(1, "warm", "tone")
    (guide,) = one.next()["cards"][0]["metrics"]
    assert guide["rubrics"] == ["Warm greets the reader."]
    assert [(choice["key"], choice["label"]) for choice in guide["choices"]] == [("1", "warm"), ("2", "cold")]


def test_every_label_has_a_key_and_every_built_in_one_a_meaning():
    for labels in ([f"word {n}" for n in range(MAX_LABELS)], [str(100 + n) for n in range(MAX_LABELS)]):
        assert len(set(keys_of(Scale("m", tuple(labels))).values()) - {"", *"nrsu"}) == MAX_LABELS
    for scale in BUILT_IN.values():
        assert scale.meanings.keys() >= set(scale.labels) - {"A", "B"}


def test_a_numbers_key_is_that_number():
    keys = keys_of(Scale("m", tuple(sorted(map(str, range(11))))))
    assert list(keys.items()) == [*((str(n), str(n)) for n in range(10)), ("10", "a")]
    assert keys_of(Scale("m", ("1", "0"))) == {"0": "0", "1": "1"}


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
    one.next()
    one.client.post("/tt/api/v1/evals/annotation-queue/skip", {"skips": [{"req_id": "item-0"}]}, "application/json")
    assert one.next()["standstill"] == "skipped"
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


def test_a_person_alone_stops_at_the_target_and_is_told_who_can_help(one):
    judged(90)
    for _ in range(3):
        one.label_all()
    answer = one.next()
    assert (answer["progress"][0]["labelled"], answer["standstill"]) == (50, "needs_another_person")


def test_a_judge_that_only_abstains_is_not_all_done(one):
    judged(3, verdict="")
    assert one.next()["standstill"] == "only_abstentions"
