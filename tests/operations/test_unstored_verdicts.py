"""Paid verdicts that the database does not take."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import psycopg
import pytest

from tests.rig.provider import verdict
from tests.rig.servers import wait_for
from tests.rig.service import eval_request

CALLS = 40


@contextmanager
def write_lock(service):
    url = service.env.get("EIREL_DATABASE_URL")
    with closing(psycopg.connect(url) if url else sqlite3.connect(service.folder / "data/db.sqlite3")) as database:
        database.execute("LOCK TABLE judges_item" if url else "BEGIN IMMEDIATE")
        yield


def ask_all(service):
    def ask(number):
        answer = service.http.post("/v1/judge/eval", json=eval_request(f"private {number}")).json()
        return answer["outcome"], answer["req_id"]

    with ThreadPoolExecutor(8) as callers:
        assert list(callers.map(ask, range(CALLS))) == [("wrong", None)] * CALLS


@pytest.mark.parametrize(("how", "captures"), [("terminate", "on"), ("kill", "off")])
def test_they_outlive_the_process_and_are_stored_once(judged, provider, how, captures):
    judged.env["EIREL_CAPTURE_CONTENT"] = captures
    provider.script(verdict(outcome="wrong", guidance="It is private."))
    server, spool = judged.serve("--web-only"), judged.folder / "data/waiting-calls.sqlite3"
    with write_lock(judged):
        ask_all(judged)
        assert not getattr(server, how)()
    assert (b"private" in spool.read_bytes()) == (captures == "on")
    judged.serve("--workers", "2")
    judged.wait_until_ready()
    assert judged.sql("SELECT COUNT(*), COUNT(DISTINCT item_id) FROM judges_verdict") == [(CALLS, CALLS)]
    assert judged.sql("SELECT SUM(verdicts) FROM judges_dailyspend") == [(CALLS,)]
    assert judged.server.terminate() == 0
    assert b"private" not in spool.read_bytes()


def test_where_the_disk_fails_too_the_stop_says_how_many_were_lost(judged, provider):
    provider.script(verdict(outcome="wrong"))
    server = judged.serve("--web-only")
    (judged.folder / "data/waiting-calls.sqlite3").mkdir()
    with write_lock(judged):
        ask_all(judged)
        assert server.terminate() == 1
    assert f"The verdicts of {CALLS} calls were lost." in judged.log


def test_a_stopping_worker_keeps_its_batch_results_too(judged, provider):
    provider.script(verdict(delay=2))
    server = judged.serve()
    batch = judged.post("/v1/judge/batches", {"role": "task", "items": [eval_request(str(n)) for n in range(CALLS)]})
    wait_for(lambda: provider.calls == 2 * CALLS)
    with write_lock(judged):
        assert server.terminate() == 0
    judged.serve()
    wait_for(lambda: judged.get(f"/v1/judge/batches/{batch['id']}")["done"] == CALLS)
    assert provider.calls == 2 * CALLS
    assert judged.sql("SELECT COUNT(*) FROM judges_verdict") == [(4 * CALLS,)]
