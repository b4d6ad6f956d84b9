from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from evals.decisions.estimates import EstimateQuery, estimate
from evals.decisions.study import Study
from evals.validation.parts import Part, record_viewing
from evals.validation.readings import find_subject
from judges.definitions.declarations import declare
from judges.definitions.subjects import SubjectKey
from tests.evals.decisions.systems import Systems, holds, width, words
from tests.rig import ledger

MONDAY = datetime(2025, 3, 3, 12, tzinfo=UTC)


def test_labels_take_the_judges_bias_out(read):
    systems = Systems().add("a", words(800, 1000), words(800, 1000)[:700] + ["wrong"] * 300).label_some(300)
    document = read(systems.subject, "estimate")
    score = document["score"]
    assert score["judge"]["high"] < 0.6
    assert holds(score["corrected"], 0.8)
    assert width(score["corrected"]) < width(score["human"]) < 0.11
    assert document["classes"]["correct"]["corrected"] == pytest.approx(score["corrected"])
    assert (document["calls"], document["labelled_n"], document["unlabelled_n"]) == (1000, 300, 700)
    assert "refusal_code" not in document
    assert 300 * score["human"]["value"] == pytest.approx(round(300 * score["human"]["value"]))


def test_rates_count_calls(read):
    systems = Systems().add("a", ["correct"] + ["wrong"] * 10, calls=[90] + [1] * 10).label()
    for figure in read(systems.subject, "estimate")["classes"]["correct"].values():
        assert figure["value"] == pytest.approx(0.9)


def test_a_much_called_item_without_a_label_is_not_taken_on_the_judges_word(read):
    systems = Systems().add("a", ["wrong"] + ["correct"] * 199, ["correct"] * 200, calls=[150] + [1] * 199)
    document = read(systems.label(range(1, 100)).subject, "estimate")
    assert (document["refusal_code"], document["score"]["corrected"]) == ("needs_fresh_labels", None)
    assert holds(document["score"]["human"], 199 / 349)


def test_a_perfect_run_of_labels_leaves_room_for_errors(read):
    systems = Systems().add("a", ["correct"] * 2000).label_some(50)
    assert 0.9 < read(systems.subject, "estimate")["score"]["corrected"]["low"] < 0.95


@pytest.mark.parametrize("later", [50, 500])
def test_labels_do_not_vouch_for_calls_that_came_after_them(read, later):
    systems = Systems().add("a", ["correct"] * 1000).label_some(400)
    systems.add("a", ["wrong"] * later, ["correct"] * later, range(1000, 1000 + later))
    document = read(systems.subject, "estimate")
    if later == 50:
        assert holds(document["score"]["corrected"], 1000 / 1050)
        return
    assert document["refusal_code"] == "needs_fresh_labels"
    assert [shares["corrected"] for shares in document["classes"].values()] == [None, None]
    assert systems.work()
    assert holds(read(systems.subject, "estimate")["score"]["corrected"], 1000 / 1500)


def test_skipped_items_may_have_been_anything(read):
    truth = words(700, 1000)
    systems = Systems().add("a", truth, ["correct"] * 1000)
    systems.work(80, skips=lambda number: truth[number] == "wrong")
    corrected = read(systems.subject, "estimate")["score"]["corrected"]
    assert corrected["value"] > 0.95
    assert holds(corrected, 0.7)


def test_too_few_cases_give_the_widest_interval(read):
    systems = Systems().add("a", words(150, 200), cases=[number % 4 for number in range(200)]).label_some(100)
    document = read(systems.subject, "estimate")
    assert document["cases"] == 4
    assert document["score"]["judge"] == {"value": 0.75, "low": 0, "high": 1}
    assert width(document["score"]["corrected"]) == 1


def test_labels_that_shaped_a_version_do_not_correct_it(read):
    systems = Systems().add("a", words(300, 600), ["correct"] * 600).label(range(100))
    record_viewing(find_subject(systems.subject).membership.pool, set(Part), "someone")
    tuned = SubjectKey("outside", "m1", "tuned", "v", "outcome", "default")
    ledger.traffic(systems.truth[:100] + ["correct"] * 500, tuned, calls=[0] * 600)
    assert read(tuned.id, "estimate")["refusal_code"] == "needs_fresh_labels"
    assert holds(read(systems.subject, "estimate")["score"]["corrected"], 0.5)


def test_a_rival_that_saw_only_the_labelled_items_is_not_consulted(read):
    systems = Systems().add("a", words(800, 1000), ["correct"] * 1000).label(range(200))
    before = read(systems.subject, "estimate")["score"]
    ledger.traffic(systems.truth[:200], ledger.subject(judge="rival"), calls=[0] * 200)
    assert read(systems.subject, "estimate")["score"] == before
    ledger.traffic(systems.truth, ledger.subject(judge="rival"), calls=[0] * 1000)
    assert width(read(systems.subject, "estimate")["score"]["corrected"]) < 0.7 * width(before["corrected"])


def test_a_graded_scale_gives_its_mean(read):
    declare("stars", ["1", "2", "3", "4", "5"], False)
    truth = [2 + number % 4 for number in range(800)]
    systems = Systems(ledger.subject("stars")).add("a", truth, [stars - 0.75 for stars in truth]).label_some(150)
    document = read(systems.subject, "estimate")
    assert (document["score"]["judge"]["value"], document["classes"]) == (2.75, {})
    assert holds(document["score"]["corrected"], 3.5)
    assert width(document["score"]["corrected"]) < 0.3
    assert holds(read(systems.subject, "estimate", label="5")["score"]["corrected"], 0.25)


def test_a_metric_with_no_score_needs_a_label(read):
    declare("tone", ["warm", "cold", "flat"], False)
    systems = Systems(ledger.subject("tone")).add("a", ["warm", "cold", "flat", "flat"] * 50).label_some(60)
    document = read(systems.subject, "estimate")
    assert document["score"] is None
    assert sum(shares["corrected"]["value"] for shares in document["classes"].values()) == pytest.approx(1)
    assert "warm, cold, flat" in read(systems.subject, "ranking", status=400)["detail"]
    assert read(systems.subject, "ranking", label="flat")["candidates"][0]["judge"]["value"] == 0.5


def test_time_and_candidate_narrow_it(read):
    systems = Systems().add("a", words(20, 100), at=MONDAY).add("b", words(90, 100), at=MONDAY + timedelta(days=8))

    def judged(**query):
        figure = read(systems.subject, "estimate", **query)["score"]["judge"]
        return figure and figure["value"]

    assert [judged(since="2025-03-04"), judged(until="2025-03-04"), judged(candidate="b")] == [0.9, 0.2, 0.9]
    assert [judged(since="2025-03-03T12:00:00Z", until="2999-01-01"), judged(since="2999-01-01")] == [0.55, None]
    assert "a, b" in read(systems.subject, "estimate", status=404, candidate="c")["detail"]
    read(systems.subject, "estimate", status=400, since="2025-03-04", until="2025-03-01")


def test_each_period_is_corrected_by_its_own_labels(read):
    systems = Systems()
    for week, right in enumerate([180, 100, 60]):
        at = MONDAY + timedelta(days=7 * week + week)
        systems.add(f"v{week}", words(right, 200), ["correct"] * 200, range(200 * week, 200 * week + 200), at=at)
    periods = read(systems.label([*range(100), *range(200, 300)]).subject, "trend")["periods"]
    assert [period["start"] for period in periods] == [f"2025-03-{day:02}T00:00:00Z" for day in (3, 10, 17)]
    assert [(period["calls"], period["labelled_n"]) for period in periods] == [(200, 100), (200, 100), (200, 0)]
    assert [period["corrected"]["value"] for period in periods[:2]] == pytest.approx([0.9, 0.5], abs=0.02)
    assert (periods[2]["corrected"], periods[2]["refusal_code"]) == (None, "needs_fresh_labels")
    assert read(systems.subject, "trend", every="day")["periods"][1]["start"] == "2025-03-11T00:00:00Z"
    assert read(systems.subject, "trend", since="2999-01-01")["periods"] == []


def test_reading_writes_nothing(db):
    systems = Systems().add("a", words(30, 60)).label_some(20)
    with CaptureQueriesContext(connection) as queries:
        estimate(Study(find_subject(systems.subject)), EstimateQuery())
    assert {query["sql"].split()[0] for query in queries} == {"SELECT"}


def test_metrics_give_the_corrected_scores(api):
    systems = Systems().add("a", words(30, 60)).add("b", words(45, 60))
    assert "eirel_corrected_score{" not in api().get("/metrics").text
    systems.label()
    lines = [line for line in api().get("/metrics").text.splitlines() if line.startswith("eirel_corrected_score{")]
    assert {line.split('"')[1]: float(line.split()[-1]) for line in lines} == {"": 0.625, "a": 0.5, "b": 0.75}
