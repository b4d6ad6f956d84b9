"""Real processes, killed and cut off in the middle of their work."""

import asyncio
import itertools
import os
import resource
import sqlite3
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import aiohttp
import httpx2
import psutil
import psycopg
import pytest

from tests.rig.provider import verdict
from tests.rig.servers import free_port, wait_for
from tests.rig.service import POSTGRES_URL, eval_request

BATCHES = "/v1/judge/batches"
CONCURRENCY = 16
OUTAGE_SECONDS = 60 if os.environ.get("CI") else 12
# Calls with the provider, and answered ones whose commit is under way.
IN_FLIGHT = CONCURRENCY + CONCURRENCY // 2


def ask(service, answer="Paris", **options):
    return service.http.post("/v1/judge/eval", json=eval_request(answer), **options)


def start_batch(service, provider, count=300):
    provider.respond = lambda _: verdict(delay=0.2)
    batch = service.post(BATCHES, {"role": "eval", "items": [eval_request(f"answer {n}") for n in range(count)]})
    wait_for(lambda: provider.calls > 40, what="the batch to start")
    return f"{BATCHES}/{batch['id']}"


def wait_for_two_workers(service):
    holders = "SELECT COUNT(DISTINCT worker) FROM judges_batchitem WHERE worker <> ''"
    wait_for(lambda: service.sql(holders) == [(2,)], what="both workers to hold items")


def assert_finishes(service, provider, batch, paid_twice, seconds=60):
    def finished():
        response = service.http.get(batch, headers=service.auth())
        return response.json().get("status") == "done" and response.json()

    status = wait_for(finished, seconds, "the batch to finish")
    assert (status["done"], status["failed"]) == (status["total"], 0)
    assert service.sql("SELECT COUNT(*), COUNT(DISTINCT item_id) FROM judges_verdict WHERE purpose = 'batch'") == [
        (status["total"],) * 2
    ]
    calls = Counter(request.data("answer") for request in provider.requests)
    assert sum(count - 1 for count in calls.values()) <= paid_twice


@pytest.fixture(autouse=True)
def few_at_a_time(judged):
    judged.env["EIREL_EVAL_JUDGE_CONCURRENCY"] = str(CONCURRENCY)


def test_sigkill_under_load_loses_no_answered_verdict_and_no_batch_item(judged, provider):
    server = judged.serve()
    batch, answered, numbers = start_batch(judged, provider), [], itertools.count()

    def keep_asking():
        with suppress(httpx2.TransportError):
            for number in itertools.islice(numbers, 1000):
                answered.append(ask(judged, f"live {number}").json()["req_id"])

    callers = [threading.Thread(target=keep_asking) for _ in range(16)]
    for caller in callers:
        caller.start()
    wait_for(lambda: len(answered) > 50)
    server.kill()
    for caller in callers:
        caller.join()
    judged.serve()
    stored = judged.sql("SELECT req_id FROM judges_item JOIN judges_verdict ON item_id = judges_item.id")
    assert set(answered) <= {req_id for (req_id,) in stored}
    assert_finishes(judged, provider, batch, IN_FLIGHT)


def test_serve_replaces_a_killed_worker(judged, provider):
    server = judged.serve()
    batch = start_batch(judged, provider)
    (worker,) = [child for child in psutil.Process(server.pid).children() if "worker" in child.cmdline()]
    worker.kill()
    assert_finishes(judged, provider, batch, IN_FLIGHT)


@pytest.mark.parametrize("how", ["SIGTERM", "Ctrl-C again and again"])
def test_a_stop_in_a_batch_pays_for_nothing_twice(judged, provider, how):
    server = judged.serve()
    batch = start_batch(judged, provider)
    server.stop(how)
    assert server.popen.wait(90) == 0, judged.log
    assert provider.calls < 300
    judged.serve()
    assert_finishes(judged, provider, batch, 0)


def test_a_batch_outlasts_a_provider_that_is_down(judged, provider):
    judged.env["EIREL_EVAL_JUDGE_TIMEOUT_SECONDS"] = "4"
    judged.serve()
    batch = start_batch(judged, provider)
    provider.stop()
    until = time.monotonic() + OUTAGE_SECONDS
    while time.monotonic() < until:
        assert ask(judged).status_code == 502
    provider.start()
    assert_finishes(judged, provider, batch, IN_FLIGHT)


def test_a_caller_who_hangs_up_is_still_recorded(judged, provider):
    judged.serve("--web-only")
    provider.respond = lambda _: verdict(delay=1)
    with pytest.raises(httpx2.ReadTimeout):
        ask(judged, timeout=0.5)
    assert wait_for(lambda: judged.sql("SELECT label FROM judges_verdict")) == [("correct",)]


def test_a_thousand_calls_in_flight(judged, provider):
    judged.env["EIREL_EVAL_JUDGE_CONCURRENCY"] = "256"
    allowed, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
    # As systemd starts a service.
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, ceiling))
    try:
        judged.serve("--web-only")
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, 4096), ceiling))
    provider.respond = lambda _: verdict(delay=1)

    async def crowd():
        async with aiohttp.ClientSession(judged.url, connector=aiohttp.TCPConnector(limit=0)) as session:

            async def one(number):
                async with session.post("/v1/judge/eval", json=eval_request(str(number))) as response:
                    return (await response.json()).get("outcome")

            return await asyncio.gather(*map(one, range(1000)))

    assert asyncio.run(crowd()) == ["correct"] * 1000
    wait_for(lambda: judged.sql("SELECT COUNT(*) FROM judges_verdict") == [(1000,)])


@pytest.mark.parametrize("fault", ["locked", "unwritable"])
def test_without_the_database_a_paid_verdict_is_still_given_and_later_stored(judged, provider, fault):
    judged.serve()
    judged.wait_until_ready()
    url = judged.env.get("EIREL_DATABASE_URL")
    with closing(psycopg.connect(url) if url else sqlite3.connect(judged.folder / "data/db.sqlite3")) as database:
        if fault == "locked":
            database.execute("LOCK TABLE judges_item" if POSTGRES_URL else "BEGIN IMMEDIATE")
        else:
            judged.sql("ALTER TABLE judges_verdict RENAME TO away")
        answer = ask(judged).json()
        assert (answer["outcome"], answer["req_id"], answer["evidence"]) == ("correct", None, "reported")
        wait_for(lambda: judged.http.get("/readyz").status_code == 503, 5)
        assert judged.http.get("/healthz").status_code == 200
    if fault == "unwritable":
        judged.sql("ALTER TABLE away RENAME TO judges_verdict")
    judged.wait_until_ready()
    assert judged.sql("SELECT label FROM judges_verdict") == [("correct",)]


def test_a_busy_database_answers_a_claim_with_503(judged):
    judged.serve("--web-only")
    headers, url = judged.auth(), judged.env.get("EIREL_DATABASE_URL")
    with closing(psycopg.connect(url) if url else sqlite3.connect(judged.folder / "data/db.sqlite3")) as database:
        database.execute("LOCK TABLE annotation_pool" if POSTGRES_URL else "BEGIN IMMEDIATE")
        body = {"k": 1, "strategy": "starved_segments"}
        problem = judged.http.post("/tt/api/v1/evals/annotation-queue/claim", json=body, headers=headers).json()
    assert (problem["status"], problem["code"]) == (503, "budget_exceeded")


def test_redis_killed_in_a_batch(distributed, provider, redis):
    distributed.serve()
    batch = start_batch(distributed, provider)
    redis.kill()
    late = distributed.post(BATCHES, {"role": "eval", "items": [eval_request("late")]})
    wait_for(lambda: distributed.get(batch)["done"] == 300)
    redis.start()
    wait_for(lambda: distributed.get(f"{BATCHES}/{late['id']}")["done"] == 1)
    distributed.sql("DELETE FROM eirel_heartbeat")
    distributed.wait_until_ready()
    assert provider.calls == 301


def test_postgresql_restarted_in_a_batch(own_postgres, provider):
    service, postgres = own_postgres
    service.env["EIREL_EVAL_JUDGE_CONCURRENCY"] = str(CONCURRENCY)
    service.serve()
    batch = start_batch(service, provider)
    postgres.stop()
    assert ask(service).json()["req_id"] is None
    assert service.http.get("/readyz").status_code == service.http.get(batch, headers=service.auth()).status_code == 503
    postgres.start()
    assert_finishes(service, provider, batch, 0)
    assert service.sql("SELECT COUNT(*) FROM judges_verdict WHERE purpose = 'live'") == [(1,)]
    assert all(service.post("/v1/judge/eval", eval_request())["req_id"] for _ in range(8))


def test_two_web_processes_and_two_workers_on_one_database(distributed, provider):
    ports = [distributed.port, free_port()]
    for port in ports:
        distributed.serve("--web-only", port=port)
    doomed, *_ = map(distributed.spawn, ["worker", "worker", "beat"])
    batch = start_batch(distributed, provider, 2000)

    def ask_either(number):
        url = f"http://127.0.0.1:{ports[number % 2]}/v1/judge/multi"
        return distributed.http.post(url, json=eval_request(f"live {number // 4}")).json()["req_id"]

    wait_for_two_workers(distributed)
    with ThreadPoolExecutor(16) as callers:
        assert len(set(callers.map(ask_either, range(200)))) == 50
    assert distributed.sql("SELECT COUNT(*) FROM judges_verdict WHERE purpose = 'live'") == [(600,)]
    doomed.kill()
    provider.respond = lambda _: verdict()
    provider.requests[:] = [request for request in provider.requests if not request.data("dimensions")]
    assert_finishes(distributed, provider, batch, IN_FLIGHT)


def test_a_worker_that_gets_no_wake_up_joins_a_batch_and_leaves_it_cleanly(distributed, provider):
    distributed.serve("--web-only")
    distributed.spawn("worker")
    batch = start_batch(distributed, provider, 2000)
    provider.respond = lambda _: verdict(delay=1)
    # No beat runs, and the batch's one wake-up is spent.
    latecomer = distributed.spawn("worker")
    wait_for_two_workers(distributed)
    assert latecomer.terminate() == 0
    provider.respond = lambda _: verdict()
    assert_finishes(distributed, provider, batch, 0)
