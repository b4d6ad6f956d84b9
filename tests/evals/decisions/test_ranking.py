import json

import pytest

from annotation.labels import labelling
from eirel.runtime.event_loop import run_on_loop
from evals.models.hints import Hint
from judges import ledger as store
from judges.batches.runner import Runner
from judges.ledger.records import NewCall, NewItem
from judges.models import Subject
from tests.evals.decisions.systems import Systems, holds, words
from tests.rig import ledger
from tests.rig.service import API


def rows_of(document):
    return {row["candidate"]: row for row in document["candidates"]}


def test_the_correction_can_change_the_order(read):
    systems = Systems().add("flatters", words(200, 400), ["correct"] * 400).add("plain", words(320, 400))
    before = read(systems.subject, "ranking")
    assert (before["basis"], list(rows_of(before))) == ("judge", ["flatters", "plain"])
    assert [(row["corrected"], row["rank"]) for row in before["candidates"]] == [(None, {"low": 1, "high": 2})] * 2
    after = read(systems.label_some(240).subject, "ranking")
    plain, flatters = after["candidates"]
    assert (after["basis"], plain["candidate"]) == ("corrected", "plain")
    assert [holds(plain["corrected"], 0.8), holds(flatters["corrected"], 0.5)] == [True, True]
    assert [plain["rank"], flatters["rank"]] == [{"low": 1, "high": 1}, {"low": 2, "high": 2}]


def test_a_label_counts_for_every_call_with_its_content(read):
    answers, truth = [f"same {case}" for case in range(40)], words(30, 40)
    systems = Systems().add("a", truth, answers=answers).add("b", truth, answers=answers).label(range(40))
    for row in read(systems.subject, "ranking")["candidates"]:
        assert (row["labelled_n"], row["corrected"]["value"], row["rank"]) == (40, 0.75, {"low": 1, "high": 2})


def test_that_holds_for_an_id_that_no_judge_has_seen(read):
    systems = Systems().add("a", ["correct"] * 30, answers=["same"] * 30)
    store.store_items([NewItem.of({"question": "case 3", "answers": ["same"]}, "any", "default", "other")])
    labelling.submit([{"req_id": "other", "label": "wrong"}], "first")
    assert read(systems.subject, "ranking")["candidates"][0]["labelled_n"] == 1


def test_nine_labelled_calls_are_too_few(read):
    systems = Systems().add("a", words(30, 40)).add("b", words(30, 40)).label([*range(10), *range(40, 49)])
    rows = rows_of(read(systems.subject, "ranking"))
    assert rows["a"]["corrected"] is not None
    assert (rows["b"]["corrected"], rows["b"]["refusal_code"]) == (None, "too_few_labels")


def test_abstentions_and_missing_verdicts_stay_in_the_score(read):
    truth = words(50, 100)
    systems = Systems().add("honest", words(70, 100)).add("evasive", truth, [w * (w == "correct") for w in truth])
    unjudged = NewItem.of({"question": "case 100", "answers": ["no verdict"]}, "any", "default", "gap", "case 100")
    store.store_calls([(store.store_items([unjudged])["gap"], NewCall("import", "case 100", "evasive"))])
    systems.add("honest", ["correct"], cases=[100])
    _, evasive = read(systems.subject, "ranking")["candidates"]
    assert (evasive["candidate"], evasive["calls"], evasive["abstained_n"]) == ("evasive", 101, 51)
    assert holds(evasive["judge"], 0.5)
    assert rows_of(read(systems.label().subject, "ranking"))["evasive"]["corrected"]["value"] == pytest.approx(
        0.5, abs=0.01
    )


def test_labels_on_calls_that_were_never_judged_stand_for_the_others(read):
    systems = Systems().add("old", words(160, 200)).add("new", words(80, 100))
    items = [
        NewItem.of({"question": "", "answers": [f"{n}"]}, "any", "default", ledger.name(n + 200), f"case {n}")
        for n in range(100, 200)
    ]
    stored = store.store_items(items)
    store.store_calls([(stored[item.req_id], NewCall("import", item.case, "new")) for item in items])
    systems.truth += words(20, 100)
    new = rows_of(read(systems.label_some(200).subject, "ranking"))["new"]
    assert (new["abstained_n"], holds(new["corrected"], 0.5), new["corrected"]["high"] < 0.65) == (100, True, True)


def test_only_shared_cases_count(read):
    systems = (
        Systems().add("weak", ["correct"] * 200 + words(20, 100)).add("strong", words(60, 100), cases=range(200, 300))
    )
    strong, weak = read(systems.label().subject, "ranking")["candidates"]
    assert (strong["candidate"], weak["corrected"]["value"], weak["left_out_n"]) == ("strong", 0.2, 200)


def test_repeating_an_easy_case_earns_nothing(read):
    systems = Systems().add("repeats", words(20, 40), calls=[1, 500] + [1] * 38).add("plain", words(24, 40)).label()
    assert [row["corrected"]["value"] for row in read(systems.subject, "ranking")["candidates"]] == [0.6, 0.5]


def test_a_candidate_on_other_cases_is_set_apart(read):
    systems = Systems().add("a", words(90, 100)).add("b", words(30, 100))
    document = read(systems.add("easy", ["correct"] * 50, cases=range(100, 150)).label().subject, "ranking")
    assert list(rows_of(document)) == ["a", "b", "easy"]
    easy = document["candidates"][-1]
    assert (easy["refusal_code"], easy["rank"], easy["corrected"]["value"]) == (
        "different_cases",
        {"low": 1, "high": 3},
        1,
    )
    assert document["refusal_code"] == "different_cases"


def test_with_no_shared_cases_nobody_is_placed(read):
    systems = Systems().add("a", words(90, 100)).add("b", words(30, 100), cases=range(100, 200)).label()
    document = read(systems.subject, "ranking")
    assert document["refusal_code"] == "different_cases"
    assert [row["rank"] for row in document["candidates"]] == [{"low": 1, "high": 2}] * 2


def test_calls_with_no_candidate_are_not_ranked(read, command):
    subject = ledger.judge(ledger.truth(30))
    assert read(subject, "ranking")["candidates"] == []
    assert "nothing to rank" in command("rank")


def test_asking_opens_the_queue_without_adding_a_subject(read, api, command):
    systems = Systems().add("a", words(150, 300)).add("b", words(240, 300))
    systems.work()
    assert not systems.work()
    assert api().post(f"{API}/evals/judges/{systems.subject}/ask", {"labels": 30}, "application/json").json() == {
        "asked": 30
    }
    assert len(systems.work()) == 30
    assert json.loads(command("rank", "--ask", "--json"))["asked"] == 100
    assert (Subject.objects.count(), Hint.objects.count()) == (1, 600)
    assert command("rank").splitlines()[1].split()[:2] == ["1", "b"]


@pytest.mark.django_db(transaction=True)
def test_a_task_batch_is_ranked_on_its_composite_as_the_judges_word(read, api, command):
    items = [
        {
            "bundle": {"question": f"What is {number} and one?", "answers": [str(number + (number % 10 < right))]},
            "expected_answer": str(number + 1),
            "candidate": name,
            "cost_usd": 0.01,
        }
        for name, right in (("poor", 3), ("good", 9))
        for number in range(100, 160)
    ]
    batch = api().post("/v1/judge/batches", {"role": "task", "items": items}, "application/json").json()["id"]
    run_on_loop(Runner().run())
    document = read(Subject.objects.get(metric="outcome").id, "ranking", batch=batch)
    assert (document["basis"], document["refusal_code"]) == ("judge", "judges_word")
    good, poor = document["candidates"]
    assert (good["candidate"], good["corrected"], good["rank"]) == ("good", None, {"low": 1, "high": 1})
    assert good["judge"]["value"] == pytest.approx(3 * poor["judge"]["value"])
    assert json.loads(command("rank", "--metric", "composite", "--json")) == document
