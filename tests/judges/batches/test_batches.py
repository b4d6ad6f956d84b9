import json
from collections import Counter

import pytest

from tests.rig.provider import CALL_COST, Provider, completion, error, verdict
from tests.rig.servers import wait_for
from tests.rig.service import API, Service, eval_request

BATCHES = "/v1/judge/batches"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    stand_in = Provider()
    with Service(tmp_path_factory.mktemp("batches"), **stand_in.env, EIREL_EVAL_JUDGE_CONCURRENCY=8) as running:
        running.serve()
        yield running, stand_in
    stand_in.stop()


def items(count):
    return [eval_request(f"answer {number}", item_id=f"tag-{number}") for number in range(count)]


def submit(server, rows, role="eval"):
    return f"{BATCHES}/{server.post(BATCHES, {'role': role, 'items': rows})['id']}"


def reaches(server, batch, status):
    return wait_for(lambda: (now := server.get(batch))["status"] == status and now, what=status)


def results(server, batch):
    return [json.loads(line) for line in server.http.get(f"{batch}/results", headers=server.auth()).text.splitlines()]


def test_results_come_in_input_order_with_their_verdicts_stored(server, model):
    model.respond = lambda request: verdict(
        delay=0.05 * (len(request.data("answer")) % 2), guidance=request.data("answer")
    )
    response = server.http.post(BATCHES, json={"role": "eval", "items": items(40)}, headers=server.auth())
    assert (response.status_code, response.json()["total"]) == (202, 40)
    status = reaches(server, batch := response.headers["location"], "done")
    assert (status["done"], status["failed"], status["cost_usd"]) == (40, 0, pytest.approx(40 * CALL_COST))
    lines = results(server, batch)
    assert [(line["item_id"], line["guidance"]) for line in lines] == [(f"tag-{n}", f"answer {n}") for n in range(40)]
    assert {line["req_id"] for line in lines} <= {req_id for (req_id,) in server.sql("SELECT req_id FROM judges_item")}
    assert lines[0]["req_id"] == server.post("/v1/judge/eval", eval_request("answer 0"))["req_id"]


def test_idempotency(server, model):
    def send(rows):
        return server.http.post(
            BATCHES, json={"role": "eval", "items": rows}, headers=server.auth() | {"Idempotency-Key": "k"}
        )

    first, second = send(items(2)).json(), send(items(2)).json()
    reaches(server, f"{BATCHES}/{first['id']}", "done")
    assert (second["id"], model.calls, send(items(3)).status_code) == (first["id"], 2, 409)


def test_one_bad_item_refuses_the_batch_by_name(server, model):
    response = server.http.post(
        BATCHES, json={"role": "eval", "items": [*items(2), {"bundle": {}}]}, headers=server.auth()
    )
    assert (response.status_code, model.calls) == (422, 0)
    assert response.json()["detail"].startswith("items.2.bundle.question")


def test_retry_runs_only_the_failed_items(server, model):
    model.respond = lambda request: completion("No idea.") if request.data("answer") == "answer 3" else verdict()
    status = reaches(server, batch := submit(server, items(6)), "done")
    assert (status["done"], status["failed"]) == (5, 1)
    assert results(server, batch)[3]["error"]["code"] == "judge_abstained"
    model.reset()
    server.post(f"{batch}/retry")
    status = reaches(server, batch, "done")
    assert (status["done"], status["failed"], model.calls) == (6, 0, 1)


def test_cancel_stops_the_spending_and_retry_resumes(server, model):
    model.respond = lambda _: verdict(delay=0.3)
    batch = submit(server, items(200))
    wait_for(lambda: model.calls)
    assert server.post(f"{batch}/cancel")["status"] == "cancelled"
    wait_for(lambda: server.sql("SELECT COUNT(*) FROM judges_batchitem WHERE worker <> ''") == [(0,)])
    assert server.get(batch)["done"] == model.calls < 100
    assert results(server, batch)[-1]["error"]["code"] == "cancelled"
    model.respond = lambda _: verdict()
    server.post(f"{batch}/retry")
    assert reaches(server, batch, "done")["done"] == model.calls == 200


@pytest.mark.parametrize("status", [402, 404])
def test_spent_credit_or_a_retired_model_pauses_and_loses_nothing(server, model, status):
    model.respond = lambda _: verdict() if model.calls <= 10 else error(status)
    paused = reaches(server, batch := submit(server, items(100)), "paused")
    wait_for(lambda: server.sql("SELECT COUNT(*) FROM judges_batchitem WHERE worker <> ''") == [(0,)])
    assert (server.get(batch)["done"], paused["failed"]) == (10, 0)
    assert model.calls < 50
    assert "EXAMPLE_ADDRESS" not in paused["pause_reason"]
    model.reset()
    if status == 402:
        server.post(f"{batch}/retry")
    else:
        server.sql("UPDATE judges_batch SET probe_at = '2000-01-01 00:00:00'")
    assert (reaches(server, batch, "done")["done"], model.calls) == (100, 90)


def test_a_small_batch_does_not_wait_for_a_large_one(server, model):
    model.respond = lambda _: verdict(delay=0.1)
    large = submit(server, items(1000))
    reaches(server, submit(server, items(2)), "done")
    assert server.post(f"{large}/cancel")["done"] < 500
    wait_for(lambda: server.sql("SELECT COUNT(*) FROM judges_batchitem WHERE worker <> ''") == [(0,)])


def test_feedback_is_one_candidates_and_holds_no_reference(server, model):
    def grade(request):
        assert "rival" not in request.prompt or "mine" not in request.prompt
        is_wrong = (request.data("answer") or "").endswith("wrong")
        return verdict(outcome="wrong", failure_mode="wrong_fact", guidance="Say Zanzibar.") if is_wrong else verdict()

    model.respond = grade
    answers = [("miner", "mine, wrong"), ("miner", "mine " + "x" * 500), ("other", "rival")]
    rows = [eval_request(answer, expected="Zanzibar", candidate=who, cost_usd=0.01) for who, answer in answers]
    reaches(server, batch := submit(server, rows, "task"), "done")
    document = server.get(f"{batch}/feedback?candidate=miner")
    assert (document["miner_hotkey"], document["n_items"], document["composite_score"]) == ("miner", 2, 0.5)
    assert document["per_failure_mode_counts"] == {"wrong_fact": 1}
    assert document["largest_gap"].startswith("wrong_fact (1/2 items)")
    assert len(document["per_item"][1]["your_response_excerpt"]) == 200
    assert not any(word in json.dumps(document) for word in ("Zanzibar", "rival"))
    assert server.http.get(f"{batch}/feedback?candidate=nobody", headers=server.auth()).status_code == 404


def test_a_rubric_judge_takes_batches(server, model):
    server.post(
        f"{API}/evals/rubrics", {"name": "tone", "metric": "tone", "labels": ["pass", "fail"], "rubric": "Kind?"}
    )
    reaches(server, batch := submit(server, items(3), "rubric/tone"), "done")
    assert Counter(line["label"] for line in results(server, batch)) == {"pass": 3}
