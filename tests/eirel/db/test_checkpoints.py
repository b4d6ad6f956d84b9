"""SQLite's WAL-reset bug needs a checkpoint that overlaps another connection's write."""

import asyncio
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from django.db import connection, transaction

from eirel.db.group_writer import ROWS_WORTH_A_CHECKPOINT, GroupWriter
from eirel.db.sql import query
from eirel.db.sqlite import base
from eirel.models import AuditEvent
from tests.rig.servers import wait_for
from tests.rig.service import POSTGRES_URL

pytestmark = pytest.mark.skipif(bool(POSTGRES_URL), reason="It is about SQLite")


def test_no_checkpoint_overlaps_a_write_and_the_log_stays_short(transactional_db, monkeypatch):
    monkeypatch.setattr(base, "LOG_BYTES", 200_000)
    connection.ensure_connection()
    connection.connection.empty_log()
    writing, overlaps, sizes = set(), [], []

    def watch(statement):
        if "wal_checkpoint" in statement:
            before = bool(writing)
            time.sleep(0.005)
            overlaps.append(before or bool(writing))

    def write(_):
        with closing(connection):
            assert query("PRAGMA wal_autocheckpoint") == [(0,)]
            connection.connection.set_trace_callback(watch)
            for _ in range(50):
                with transaction.atomic():
                    writing.add(threading.get_ident())
                    AuditEvent.objects.create(detail="x" * 20_000)
                    writing.clear()
                sizes.append(Path(connection.connection.log_path).stat().st_size)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(write, range(4)))
    assert len(overlaps) > 5
    assert not any(overlaps)
    assert max(sizes) < 1_000_000


def test_the_log_is_copied_in_the_lull_after_a_burst(transactional_db):
    database = Path(connection.settings_dict["NAME"])

    def write(actors):
        return AuditEvent.objects.bulk_create(AuditEvent(actor=actor) for actor in actors)

    async def burst():
        writer = GroupWriter(write)
        await asyncio.gather(*(writer.submit(f"burst {number}.") for number in range(ROWS_WORTH_A_CHECKPOINT)))
        await asyncio.to_thread(wait_for, is_copied, 10, "the checkpoint")
        await writer.close()

    def is_copied():
        # In another process, as closing the file here would drop this one's locks on it.
        return subprocess.run(["grep", "-q", f"burst {ROWS_WORTH_A_CHECKPOINT - 1}[.]", database]).returncode == 0

    asyncio.run(burst())
