import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.db import OperationalError, connection, transaction

from eirel.db import heartbeats
from eirel.db.sql import insert, query
from tests.rig.service import POSTGRES_URL, ROOT

pytestmark = pytest.mark.skipif(bool(POSTGRES_URL), reason="PostgreSQL queues its own waiters")

THREADS, TURNS = 5, 30
# Each row notes how many others were written while its writer waited.
WRITERS = f"""
import time
from concurrent.futures import ThreadPoolExecutor
from django.db import transaction
from eirel.db.sql import insert, query

def write(thread):
    for _ in range({TURNS}):
        (seen,) = query("SELECT COUNT(*) FROM turns")
        if thread == 0:
            query("INSERT INTO turns (seen) VALUES (%s)", seen)
        elif thread == 1:
            insert("turns", "seen", [seen])
        else:
            with transaction.atomic():
                insert("turns", "seen", [seen])
                time.sleep(0.02)

print("ready", flush=True)
input()
with ThreadPoolExecutor({THREADS}) as threads:
    list(threads.map(write, range({THREADS})))
"""


def test_no_writer_is_passed_over_again_and_again(service):
    service.auth()
    service.sql("CREATE TABLE turns (id INTEGER PRIMARY KEY, seen)")
    command = [sys.executable, ROOT / "manage.py", "shell", "-v0", "-c", WRITERS]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen(command, env=service.env, **pipes) as one,
        subprocess.Popen(command, env=service.env, **pipes) as other,
    ):
        assert [process.stdout.readline() for process in (one, other)] == ["ready\n"] * 2
        for process in (one, other):
            print(file=process.stdin, flush=True)
    ((written, most_ahead),) = service.sql("SELECT COUNT(*), MAX(id - 1 - seen) FROM turns")
    assert written == 2 * THREADS * TURNS
    # Nine are ahead in a perfect line. Without one, some writer waits for over 200.
    assert most_ahead < 75


def test_a_writer_that_gives_up_leaves_the_line_to_the_others(transactional_db, settings):
    settings.DATABASE_WAIT_SECONDS = 0.2

    def write(name):
        with closing(connection):
            try:
                with transaction.atomic():
                    heartbeats.beat(name)
            except OperationalError as error:
                return str(error)

    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as outsider, ThreadPoolExecutor(4) as threads:
        outsider.execute("BEGIN IMMEDIATE")
        assert list(threads.map(write, "abcd")) == ["database is locked"] * 4
        assert query("SELECT COUNT(*) FROM eirel_heartbeat") == [(0,)]
        outsider.rollback()
        settings.DATABASE_WAIT_SECONDS = 10
        assert list(threads.map(write, "abcd")) == [None] * 4
    assert set(heartbeats.alive()) == set("abcd")


def test_other_errors_are_not_waited_out(transactional_db, settings):
    settings.DATABASE_WAIT_SECONDS = 3600
    with pytest.raises(OperationalError, match="no such table"):
        insert("nowhere", "id", [(1,)])
