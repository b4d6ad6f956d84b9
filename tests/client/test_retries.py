"""Against scripted answers, with the pauses recorded rather than slept."""

import asyncio
import json
import pickle
from datetime import UTC, datetime
from types import SimpleNamespace

import httpx
import pytest

from eirel.values.problem_types import PROBLEM_TYPES
from eirel.values.problems import Problem as Refusal
from eirel_client import AsyncClient, BatchUnfinished, Client, NoAnswer, Problem, clients

OK = httpx.Response(200, json={"outcome": "correct"})
BUNDLE = {"question": "Q", "answers": ["A"]}


def problem(code, **headers):
    status = PROBLEM_TYPES[code].status
    document = Refusal(status, code, "Why.").document()
    return httpx.Response(status, json=document, headers={"Content-Type": "application/problem+json", **headers})


def batch(status, done=0, reason=None):
    counts = {"total": 20, "done": done, "failed": 0}
    return httpx.Response(200, json={"id": "b", "status": status, **counts, "pause_reason": reason})


@pytest.fixture(params=[Client, AsyncClient])
def script(request, monkeypatch):
    class Script:
        def __init__(self):
            self.sent, self.pauses = [], []

        def play(self, answers, method, *args, **kwargs):
            answers = iter(answers)

            def answer(sent):
                self.sent.append(sent)
                if isinstance(given := next(answers), Exception):
                    raise given
                return httpx.Response(given.status_code, headers=given.headers, content=given.content)

            client = request.param("http://127.0.0.1/judge", "ejt_1", retries=2, transport=httpx.MockTransport(answer))
            result = getattr(client, method)(*args, **kwargs)
            return asyncio.run(result) if request.param is AsyncClient else result

    async def sleep(seconds):
        made.pauses.append(seconds)

    made = Script()
    monkeypatch.setattr(clients, "time", SimpleNamespace(sleep=made.pauses.append))
    monkeypatch.setattr(clients, "asyncio", SimpleNamespace(sleep=sleep))
    return made


@pytest.mark.parametrize("code", PROBLEM_TYPES)
def test_only_what_the_api_calls_repeatable_is_repeated(script, code):
    with pytest.raises(Problem, match=f"{code}: Why") as raised:
        script.play([problem(code)] * 3, "judge_eval", bundle=BUNDLE)
    assert len(script.sent) == (3 if raised.value.status > 500 else 1)
    assert pickle.loads(pickle.dumps(raised.value)).code == code


def test_it_waits_as_long_as_it_is_told_and_otherwise_backs_off(script):
    answers = [problem("overloaded", **{"Retry-After": "7"}), problem("provider_error"), OK]
    assert script.play(answers, "judge_eval", bundle=BUNDLE) == {"outcome": "correct"}
    told, own = script.pauses
    assert 7 <= told <= 8.75 and 1 <= own <= 1.25


@pytest.mark.parametrize("lost", [httpx.ReadTimeout("late"), httpx.Response(504, text="<h1>A proxy's page</h1>")])
def test_a_call_that_may_have_been_recorded_is_not_sent_again(script, lost):
    with pytest.raises(NoAnswer, match=r"POST http://127\.0\.0\.1/judge/v1/judge/eval"):
        script.play([httpx.ConnectError("refused"), lost, OK], "judge_eval", bundle=BUNDLE)
    assert len(script.sent) == 2


def test_a_batch_is_sent_again_under_the_same_key(script):
    script.play([httpx.ReadError("reset"), batch("queued")], "submit_batch", "eval", iter([{"bundle": BUNDLE}]))
    script.play([batch("queued")], "submit_batch", "eval", [{"bundle": BUNDLE}])
    first, again, other = (sent.headers["Idempotency-Key"] for sent in script.sent)
    assert first == again != other
    assert len({sent.content for sent in script.sent}) == 1


def test_a_wait_shows_its_progress_and_outlasts_a_pause(script, capsys):
    statuses = [batch("running", 10), batch("running", 11), batch("paused", 11, "No credit."), batch("done", 20)]
    assert script.play([httpx.ReadError("reset"), *statuses], "wait_for_batch", "b")["done"] == 20
    assert [line.partition("] ")[2] for line in capsys.readouterr().err.splitlines()] == [
        "10/20 running",
        "11/20 paused, No credit.",
        "20/20 done",
    ]


@pytest.mark.parametrize(("status", "timeout"), [("cancelled", None), ("paused", 0)])
def test_an_unfinished_batch_is_not_taken_for_done(script, status, timeout):
    with pytest.raises(BatchUnfinished, match=f"b is {status}, at 3 of 20"):
        script.play([batch(status, 3)], "run_batch", "eval", [{}], progress=False, timeout=timeout)


def test_large_rows_are_spread_over_requests_that_fit(script):
    receipts = [httpx.Response(200, json={"accepted": count, "rejected": []}) for count in (2, 1)]
    at = datetime(2026, 3, 1, tzinfo=UTC)
    assert script.play(receipts, "record_verdicts", [{"item": "a" * 3_000_000, "at": at}] * 3)["accepted"] == 3
    assert [[row["at"] for row in json.loads(sent.content)["verdicts"]] for sent in script.sent] == [
        [at.isoformat()] * 2,
        [at.isoformat()],
    ]


def test_a_name_stays_one_part_of_the_path(script):
    script.play([OK], "judge_rubric", "../eval?a", bundle=BUNDLE)
    assert script.sent[0].url.raw_path == b"/judge/v1/judge/rubric/..%2Feval%3Fa"
