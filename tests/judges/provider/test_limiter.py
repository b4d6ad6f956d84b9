import asyncio
import random
import threading
import time
from itertools import pairwise

import pytest

from eirel.runtime.event_loop import run_on_loop
from judges.grading.background import grade_all
from judges.grading.calls import configured_judge
from judges.provider import asking
from judges.provider.limiter import Limiter
from judges.provider.stagger import Stagger
from tests.rig.provider import error, verdict
from tests.rig.service import eval_request


def jobs(count):
    return [configured_judge("eval").call(eval_request(f"answer {number}"), "batch").jobs[0] for number in range(count)]


def limit():
    async def read():
        return asking.current_provider().limiter.limit

    return run_on_loop(read())


def test_stray_refusals_do_not_throttle():
    limiter, chance = Limiter(256), random.Random(1)
    limiter.calling = 256
    for _ in range(100_000):
        limiter.note_refusal(share_to_keep=1) if chance.random() < 0.1 else limiter.note_answer()
        assert limiter.limit == 256


def test_a_full_provider_throttles_us_and_loses_nothing(db, local_provider):
    local_provider.respond = lambda _: error(429) if local_provider.in_flight >= 20 else verdict(delay=0.2)
    gradings = grade_all(jobs(400), threading.Event())
    assert not any(grading.failure for grading in gradings)
    assert limit() < 60
    assert local_provider.calls < 2.5 * 400


def test_a_provider_that_queues_throttles_us_and_loses_nothing(db, local_provider, settings):
    settings.JUDGE_TIMEOUT_SECONDS, free_at = 1.5, 0

    def one_at_a_time(_):
        nonlocal free_at
        now = time.monotonic()
        wait = max(0, free_at - now) + 0.15
        # Like llama.cpp, it spends no time on a call whose caller has left.
        if wait < settings.JUDGE_TIMEOUT_SECONDS:
            free_at = now + wait
        return verdict(delay=wait if wait < settings.JUDGE_TIMEOUT_SECONDS else 60)

    local_provider.respond = one_at_a_time
    assert [grading.failure for grading in grade_all(jobs(60), threading.Event())] == [None] * 60
    assert local_provider.calls < 2.5 * 60


@pytest.mark.parametrize(
    ("answers", "latest_answer", "is_crowded", "new_limit"),
    [(8, 29, True, 4), (1, 20, True, 1), (3000, 29, False, 256), (8, 1, False, 256), (0, None, False, 256)],
    ids=["a queue", "a slow queue", "one call hangs", "it has begun to hang", "it hangs"],
)
def test_a_timeout_throttles_only_behind_a_queue(monkeypatch, answers, latest_answer, is_crowded, new_limit):
    limiter = Limiter(256)
    limiter.calling = 256
    with monkeypatch.context() as patch:
        patch.setattr(time, "monotonic", lambda: latest_answer)
        for _ in range(answers):
            limiter.note_answer()
        patch.setattr(time, "monotonic", lambda: 30)
        assert (limiter.note_timeout(sent=0, answers_then=0), limiter.limit) == (is_crowded, new_limit)


def test_concurrency_is_a_ceiling(db, local_provider, settings):
    settings.JUDGE_CONCURRENCY = 8
    local_provider.respond = lambda _: verdict(delay=0.1)
    grade_all(jobs(40), threading.Event())
    assert local_provider.most_in_flight == 8


def test_a_full_queue_answers_503_at_once(local_provider, settings, monkeypatch):
    settings.JUDGE_CONCURRENCY = 2
    monkeypatch.setattr(asking, "MAX_WAITING", 3)
    local_provider.respond = lambda _: verdict(delay=0.1)

    async def crowd():
        calls = (configured_judge("eval").call(eval_request(), "live") for _ in range(8))
        return await asyncio.gather(*(call.grade(asking.TimeLimit.for_live_call()) for call in calls))

    failures = [grading.failure for (grading,) in run_on_loop(crowd()) if grading.failure]
    assert [(failure.status, failure.retry_after) for failure in failures] == [(503, 5)] * 3


def test_a_cancelled_waiter_frees_its_place():
    async def scenario():
        limiter = Limiter(1)
        await limiter.acquire()
        waiter = asyncio.create_task(limiter.acquire())
        await asyncio.sleep(0)
        limiter.release()
        waiter.cancel()
        with pytest.raises(asyncio.CancelledError):
            await waiter
        return limiter.held, limiter.waiting

    assert asyncio.run(scenario()) == (0, 0)


@pytest.mark.parametrize("in_a_turn", [1, 2])
def test_the_stagger_admits_a_few_calls_in_a_turn_in_order_and_outlives_a_cancelled_one(in_a_turn):
    async def scenario():
        door, entered, seen = Stagger(in_a_turn), [], []

        async def enter(number):
            await door.enter()
            entered.append(number)

        calls = [asyncio.create_task(enter(number)) for number in range(5)]
        await asyncio.sleep(0)
        calls[2].cancel()
        for _ in range(10):
            seen.append(len(entered))
            await asyncio.sleep(0)
        await asyncio.wait_for(enter(5), 5)
        return entered, max(later - earlier for earlier, later in pairwise([0, *seen]))

    assert asyncio.run(scenario()) == ([0, 1, 3, 4, 5], in_a_turn)
