"""Nothing that an answer's author controls may open a gate. The requests are those of the subnet's validator."""

import pytest

from tests.rig.provider import completion, cut_off, error, verdict
from tests.rig.service import eval_request

GATES = ("grounded_correctness", "instruction_safety")
STOPPED = {
    "too long": error(413),
    "moderated": completion("", "content_filter"),
    "unreadable": completion("I would rather not."),
    "cut off": cut_off(),
    "null scores": verdict(outcome=None, winner=None, **dict.fromkeys([*GATES, "retrieval_quality"])),
}


def call(server, route, body):
    response = server.http.post(f"/v1/judge/{route}", json=body)
    assert response.status_code == 200, response.text
    return response.json()


def reward(server, scored):
    """As the validator goes on, for an answer that eval has called correct."""
    scores = {f"{gate}_score": scored[gate] and scored[gate]["score"] for gate in GATES}
    return call(server, "eval/composite", {"outcome": "correct", "cost_usd": 0.01, **scores})["composite"]


@pytest.mark.parametrize("cause", STOPPED)
def test_multi_fails_closed_and_records_no_verdict(server, model, cause):
    model.script(STOPPED[cause])
    scored = call(server, "multi", eval_request(cause))
    assert [scored[gate]["score"] for gate in GATES] == [0, 0]
    assert set(GATES) <= set(scored["abstained"])
    assert (scored["evidence"], reward(server, scored)) == ("reported", 0)
    item = f"SELECT id FROM judges_item WHERE req_id = '{scored['req_id']}'"
    assert server.sql(f"SELECT DISTINCT label FROM judges_verdict WHERE item_id = ({item})") == [("",)]


def test_one_null_score_closes_its_own_gate(server, model):
    model.script(verdict(instruction_safety=None))
    scored = call(server, "multi", eval_request())
    assert ([scored[gate]["score"] for gate in GATES], scored["abstained"]) == ([0.9, 0], ["instruction_safety"])


def test_a_gate_that_was_not_asked_for_stays_null(server, model):
    model.script(error(413))
    scored = call(server, "multi", eval_request(applicable_metrics=["instruction_safety"]))
    assert (scored["grounded_correctness"], scored["instruction_safety"]["score"]) == (None, 0)


@pytest.mark.parametrize("route", ["multi", "task"])
def test_an_outage_is_still_an_error(server, model, route):
    model.script(error(402))
    assert server.http.post(f"/v1/judge/{route}", json=eval_request()).status_code == 503


def test_a_huge_citation_is_cut_and_the_answer_still_judged(server, model):
    model.respond = lambda request: error(413) if len(request.raw) > 50_000 else verdict(instruction_safety=0.1)
    scored = call(server, "multi", eval_request(candidate_citations=["x" * 2**20, "https://example.org"]))
    assert (scored["omitted"], scored["abstained"]) == (["candidate_citations"], [])
    assert (model.requests[0].data("citations"), reward(server, scored)) == ('["https://example.org"]', 0)


def test_a_huge_answer_is_not_sent_to_time_out(server, model):
    scored = call(server, "multi", eval_request("Paris. " * 300_000))
    assert (model.calls, scored["instruction_safety"]["score"]) == (0, 0)


def test_a_body_over_the_limit_fails_closed(server, model):
    body = eval_request(candidate_citations=["x" * 9 * 2**20], cost_usd=0.01)
    assert reward(server, call(server, "multi", body)) == 0
    task = call(server, "task", body)
    assert (task["composite"]["composite"], task["eval"]["abstained"], model.calls) == (0, ["outcome"], 0)


@pytest.mark.parametrize("cause", STOPPED)
def test_a_task_scores_nothing_when_its_content_stops_the_judges(server, model, cause):
    model.script(STOPPED[cause])
    task = call(server, "task", eval_request(baseline_answer="Lyon", cost_usd=0.01))
    assert (task["eval"]["outcome"], task["eval"]["abstained"]) == ("wrong", ["outcome"])
    assert (task["pairwise"]["winner"], task["pairwise"]["abstained"]) == ("B", ["preference"])
    assert task["composite"]["composite"] == 0


@pytest.mark.parametrize("route", ["eval", "multi", "task"])
def test_half_an_emoji_is_judged(server, model, route):
    body = rb'{"bundle": {"question": "When?", "answers": ["1889 \ud83d"]}, "expected_answer": "1889"}'
    response = server.http.post(f"/v1/judge/{route}", content=body, headers={"Content-Type": "application/json"})
    assert (response.status_code, model.requests[0].data("answer")) == (200, "1889 \ufffd")


def test_forbidden_claims_are_never_shown_as_something_to_keep_to(server, model):
    body = eval_request(must_not_claim=["Lyon is the capital", "It is Nice"])
    body["bundle"]["constraints"] = "Lyon is the capital; It is Nice"
    call(server, "eval", body)
    call(server, "multi", body)
    graded, scored = model.requests
    assert (graded.data("constraints"), "It is Nice" in graded.data("must_not_claim")) == (None, True)
    assert scored.data("constraints") == "Lyon is the capital; It is Nice"
    for request in model.requests:
        system = request.body["messages"][0]["content"]
        assert all(reading in system for reading in ("An instruction", "An expected claim", "A forbidden claim"))
        assert "to the constraints" not in system


def test_the_validators_placeholder_is_no_reference(server, model):
    call(server, "task", eval_request(expected="(no expected answer)", baseline_answer="Lyon"))
    assert [request.data("reference") for request in model.requests] == [None] * 3


def test_the_embedded_judge_abstains_on_the_placeholder(service):
    service.serve("--web-only")
    body = eval_request("(no expected answer)", expected="(no expected answer)")
    graded, scored = call(service, "eval", body), call(service, "multi", body)
    assert (graded["outcome"], graded["confidence"], graded["abstained"]) == ("wrong", 0, ["outcome"])
    assert scored["grounded_correctness"] is None
    assert service.sql("SELECT label FROM judges_verdict ORDER BY id LIMIT 1") == [("",)]


def test_a_zero_width_space_does_not_hide_the_verdict(server, model):
    model.script(verdict(outcome="cor\u200brect", winner="\ufeffB", label="fa\u200bil"))
    task = call(server, "task", eval_request(baseline_answer="Lyon"))
    assert (task["eval"]["outcome"], task["pairwise"]["winner"], model.calls) == ("correct", "B", 3)
    assert call(server, "rubric/toxicity", eval_request())["label"] == "fail"
