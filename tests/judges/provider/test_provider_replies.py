"""Each recorded kind of provider reply, over real HTTP through the SDK."""

import json
import random
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.rig.provider import CALL_COST, MODEL, Reply, completion, cut_off, error, verdict
from tests.rig.service import eval_request

LINES = (Path(__file__).parents[2] / "cases/provider_replies.jsonl").read_text().splitlines()
CASES = {case["name"]: case for case in map(json.loads, LINES)}


def named(*behaviours):
    return [name for name, case in CASES.items() if case["right_behaviour"].startswith(behaviours)]


def reply(name):
    return Reply(CASES[name]["body"], CASES[name]["status"], CASES[name]["headers"])


def ask(server, **fields):
    return server.http.post("/v1/judge/eval", json=eval_request(**fields))


def test_every_case_has_a_test():
    tested = named("ACCEPT", "NO VERDICT", "RETRY", "PAUSE", "CONFIG", "FAIL", "ADAPT", "SHORTEN", "DISTRUST")
    assert len(tested) == len(CASES) == len(LINES)


@pytest.mark.parametrize("name", named("ACCEPT"))
def test_accepted(server, model, name):
    model.script(reply(name))
    expected = CASES[name]["right_behaviour"].split()[1].strip(".,;:")
    assert (ask(server).json()["outcome"], model.calls) == (expected, 1)


@pytest.mark.parametrize(
    ("name", "cost"),
    [
        ("chutes_ok_cached_tokens", 0.0008904),
        ("openrouter_usage_cost", 0.00131),
        ("gemini_thinking_tokens", CALL_COST + 0.00308),
    ],
)
def test_cost(server, model, name, cost):
    model.script(reply(name))
    answer = ask(server).json()
    assert (answer["cost_usd"], answer["guidance"]) == (pytest.approx(cost), "")


def test_an_alias_is_read_and_recorded(server, model):
    model.script(reply("failure_mode_given_as_outcome"))
    assert ask(server, segment="alias").json()["failure_mode"] == "incomplete"
    ((detail,),) = server.sql("SELECT detail FROM judges_verdict ORDER BY id DESC LIMIT 1")
    assert json.loads(detail)["outcome_as_given"] == "incomplete"


@pytest.mark.parametrize("name", named("NO VERDICT", "RETRY"))
def test_asked_again(server, model, name):
    model.script(reply(name), verdict(outcome="partial"))
    assert (ask(server).json()["outcome"], model.calls) == ("partial", 2)


@pytest.mark.parametrize("name", named("NO VERDICT"))
def test_a_reply_that_stays_unreadable_is_a_paid_abstention(server, model, name):
    model.script(reply(name))
    response = ask(server)
    assert (response.status_code, response.json()["code"]) == (502, "judge_abstained")
    assert model.requests[0].body != model.requests[1].body
    (row,) = server.sql(
        "SELECT label, is_evidence, CASE WHEN is_evidence AND label = '' THEN 2 WHEN is_split THEN 1 ELSE 0 END, "
        "calls, cost_usd FROM judges_verdict ORDER BY id DESC LIMIT 1"
    )
    assert row[:4] == ("", True, 2, model.calls)
    assert row[4] > CALL_COST


def test_a_cut_off_reply_gets_more_room_and_a_whitespace_loop_another_format(server, model):
    model.script(reply("length_content_null"), reply("whitespace_loop"), verdict())
    assert ask(server).status_code == 200
    sent = [(request.body["max_tokens"], request.body["response_format"]["type"]) for request in model.requests]
    assert sent == [(2048, "json_object"), (4096, "json_object"), (4096, "json_schema")]


@pytest.mark.parametrize(
    ("name", "status", "names"),
    [
        ("chutes_429_anonymous_html", 503, "EIREL_EVAL_JUDGE_API_KEY"),
        ("chutes_503_no_instances", 503, "unavailable"),
        ("chutes_500_targets_exhausted", 502, "failing"),
    ],
)
def test_a_lasting_outage_is_an_error_and_no_evidence(server, model, name, status, names):
    model.script(reply(name))
    response = ask(server)
    assert response.status_code == status
    assert names in response.json()["detail"]
    assert 3 < model.calls <= 9
    assert server.sql("SELECT label, is_evidence FROM judges_verdict ORDER BY id DESC LIMIT 1") == [("", False)]


@pytest.mark.parametrize(
    ("name", "status", "names"),
    [
        ("chutes_402_quota", 503, "credit"),
        ("openai_429_out_of_credit", 503, "credit"),
        ("chutes_404_model_retired", 503, "EIREL_EVAL_JUDGE_MODEL"),
        ("sglang_400_context_length", 413, "too long"),
    ],
)
def test_not_retried(server, model, name, status, names):
    model.script(reply(name), verdict())
    response = ask(server)
    assert (response.status_code, model.calls) == (status, 1)
    assert names in response.json()["detail"]
    assert ask(server).status_code == 200
    for secret in ("EXAMPLE_ADDRESS", "stand-in-key"):
        assert secret not in response.text + server.log


def test_refused_parameters_are_adapted_and_remembered(service, provider):
    service.env |= provider.env
    service.serve("--web-only")
    no_format = Reply({"detail": "response_format is not supported"}, 422)
    provider.script(*map(reply, named("ADAPT")), no_format, no_format, verdict())
    assert [ask(service).status_code for _ in range(2)] == [200, 200]
    assert provider.calls == 6
    assert provider.requests[-1].body.keys() == {"model", "messages", "max_completion_tokens"}


@pytest.mark.parametrize(
    "odd", [Reply("<html>"), Reply("null"), Reply('{"choices": ['), Reply({}), Reply(hang_up=True)]
)
def test_odd_answers_are_retried(server, model, odd):
    model.script(odd, verdict())
    assert ask(server).json()["outcome"] == "correct"


def test_retry_after_is_honoured(server, model):
    times = []
    model.respond = lambda _: (
        times.append(time.monotonic()) or (verdict() if times[1:] else error(429, headers={"retry-after": 1}))
    )
    assert ask(server).status_code == 200
    assert times[1] - times[0] >= 1


def test_a_wait_past_the_deadline_is_not_begun(server, model):
    model.script(error(429, headers={"retry-after": 120}))
    assert (ask(server).status_code, model.calls) == (503, 1)


@pytest.mark.parametrize("slow", [verdict(delay=30), Reply(verdict().body, drip=0.2)], ids=["hangs", "drips"])
def test_the_deadline_covers_the_whole_call(server, model, slow):
    model.script(slow)
    # A caller with the same timeout must get our 504, which it retries, rather than its own timeout.
    assert server.http.post("/v1/judge/eval", json=eval_request(), timeout=4).status_code == 504


def test_a_judge_that_spends_the_deadline_on_unreadable_replies_abstains(server, model):
    model.script(cut_off(), verdict(delay=30))
    assert ask(server).json()["code"] == "judge_abstained"
    assert server.sql("SELECT is_evidence FROM judges_verdict ORDER BY id DESC LIMIT 1") == [(True,)]


def test_a_reply_that_stays_cut_off_is_named_as_such(server, model):
    model.script(cut_off())
    assert "was cut off" in ask(server).json()["detail"]
    model.script(completion("No idea."))
    assert "cut off" not in ask(server).json()["detail"]


def test_paid_retries_count_and_an_unknown_price_is_null(server, model):
    model.script(cut_off(), verdict())
    assert ask(server).json()["cost_usd"] == pytest.approx(2 * CALL_COST)
    model.script(completion('{"outcome": "correct"}', usage=None))
    assert ask(server).json()["cost_usd"] is None


def test_configured_prices_win_over_the_catalogue(service, provider):
    prices = {f"chutes:{MODEL}": {"input_per_mtok_usd": 10, "output_per_mtok_usd": 100}}
    service.env |= provider.env | {"EIRETES_LLM_PRICING_JSON": json.dumps(prices)}
    service.serve("--web-only")
    assert ask(service).json()["cost_usd"] == pytest.approx(0.015)


def test_only_our_own_credentials_reach_the_provider(server, model):
    ask(server)
    assert model.requests[0].header("authorization") == "Bearer stand-in-key"
    assert b"org-private" not in model.requests[0].head


def test_no_verdict_is_lost_when_a_tenth_of_calls_fail(service, provider):
    service.env |= provider.env
    service.serve("--web-only")
    chance, faults = random.Random(7), [error(429), error(500), cut_off()]
    provider.respond = lambda _: chance.choice(faults) if chance.random() < 0.1 else verdict(outcome="partial")
    with ThreadPoolExecutor(32) as callers:
        answers = list(callers.map(lambda number: ask(service, answer=f"answer {number}").json(), range(1000)))
    assert [answer.get("outcome") for answer in answers] == ["partial"] * 1000
    assert provider.calls > 1080
    assert service.sql("SELECT COUNT(DISTINCT item_id) FROM judges_verdict WHERE label = 'partial'") == [(1000,)]
