import asyncio
import random
import sqlite3
from contextlib import closing

import pytest
from django.db import OperationalError

from eirel.db import group_writer, spool, spooling_writer
from eirel.db.spool import Spool
from eirel.db.spooling_writer import SpoolingWriter
from eirel.models import AuditEvent


class Database:
    is_away = False

    def write(self, rows):
        made = AuditEvent.objects.bulk_create([AuditEvent(actor=row[:20], action="written") for row in rows])
        if self.is_away:
            raise OperationalError("database is locked")
        return made

    def writer(self):
        return SpoolingWriter(self.write, Spool("test"), str.encode, bytes.decode)


@pytest.fixture
def database(transactional_db, settings, tmp_path, monkeypatch):
    settings.DATA_DIR = tmp_path
    monkeypatch.setattr(spooling_writer, "STALL_SECONDS", 0.01)
    monkeypatch.setattr(group_writer, "RETRY_SECONDS", 0.002)
    return Database()


async def finish(database, *writers):
    """Stops them, and lets a newcomer store what they left. Returns how many rows they lost."""
    lost = sum([await writer.stop() for writer in writers])
    database.is_away, newcomer = False, database.writer()
    newcomer.replay()
    async with asyncio.timeout(60):
        while Spool("test").count():  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    await newcomer.stop()
    for writer in (*writers, newcomer):
        await writer.close()
    return lost


def stored():
    return sorted(AuditEvent.objects.values_list("actor", flat=True))


@pytest.mark.parametrize("seed", range(5))
def test_each_row_is_stored_once_however_the_database_comes_and_goes(database, seed):
    chance, rows = random.Random(seed), [f"{number:03}" for number in range(200)]

    async def run():
        writers, calls = [database.writer(), database.writer()], []
        for row in rows:
            database.is_away ^= chance.random() < 0.05
            calls.append(asyncio.create_task(chance.choice(writers).store(row, 1, chance.choice([0, 0.01, 1]))))
            await asyncio.sleep(chance.choice([0, 0, 0.004]))
        receipts = await asyncio.gather(*calls)
        assert all(receipt is None or receipt.actor == row for receipt, row in zip(receipts, rows, strict=True))
        return await finish(database, *writers)

    assert (asyncio.run(run()), stored()) == (0, rows)


def test_the_backlog_is_bounded_in_bytes_and_what_is_lost_is_counted(database, monkeypatch):
    monkeypatch.setattr(spool, "MAX_BYTES", 100_000)
    monkeypatch.setattr(spooling_writer, "MAX_MEMORY_BYTES", 50_000)
    database.is_away = True

    async def run():
        writer = database.writer()
        for number in range(40):
            assert await writer.store(f"{number:<10000}", 10_000, 0.01) is None
        assert Spool("test").path.stat().st_size <= 100_000
        assert writer.backlog - writer.spooled <= 5
        return await finish(database, writer)

    lost = asyncio.run(run())
    assert 0 < len(stored()) == 40 - lost < 10


def test_rows_that_another_process_takes_meanwhile_leave_no_empty_group(database, monkeypatch):
    shared, connect, reads = Spool("test"), sqlite3.connect, []
    shared.add("writer", [(1, b"row")])

    def before_each(statement):
        reads.extend([statement] * ("FROM waiting" in statement))
        if len(reads) == 2:
            with closing(connect(shared.path)) as other, other:
                other.execute("DELETE FROM waiting")

    def traced(path):
        file = connect(path)
        file.set_trace_callback(before_each)
        return file

    monkeypatch.setattr(sqlite3, "connect", traced)
    assert shared.oldest() == ("writer", [(1, b"row")])
