"""Commits many callers' rows in one transaction, on one thread, without blocking their event loop."""

import asyncio
import logging
import secrets
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta
from itertools import count
from typing import Any, Generic, TypeVar

from django.db import DataError, Error, IntegrityError, connection
from django.utils import timezone

from eirel.db.sql import atomically, first_line, insert, sql_time
from eirel.models import WriterProgress

logger = logging.getLogger(__name__)

Row = TypeVar("Row")
Receipt = TypeVar("Receipt")

# A longer group saves little, and keeps its first callers waiting for its last row.
MAX_GROUP = 80
WORTHWHILE_GROUP = 32
TURNS_BETWEEN_ROWS = 6
RETRY_SECONDS = 0.25
LULL_SECONDS = 0.1
ROWS_WORTH_A_CHECKPOINT = 100
PROGRESS_KEPT = timedelta(days=365)


@dataclass(slots=True)
class Waiting(Generic[Row, Receipt]):
    number: int
    row: Row
    size: int
    committed: asyncio.Future[Receipt | None]

    def settle(self, receipt: Receipt | None) -> None:
        if not self.committed.done():
            self.committed.set_result(receipt)


@dataclass(slots=True)
class Group(Generic[Receipt]):
    """Some of one writer's rows, in the order of their numbers."""

    writer: str
    rows: list[tuple[int, Any]]
    write: Callable[[list[Any]], Sequence[Receipt]]
    receipts: Sequence[Receipt] = ()

    def write_once(self) -> Sequence[Receipt | None]:
        """A server can commit and be cut off before it says so, and a spooled row has two ways in."""
        stored = _advance(self.writer, self.rows[-1][0])
        if new := [row for number, row in self.rows if number > stored]:
            self.receipts = self.write(new)
        return [*[None] * (len(self.rows) - len(self.receipts)), *self.receipts]


class GroupWriter(Generic[Row, Receipt]):
    """Rows wait in memory while the database is away, and are written once when it returns."""

    def __init__(self, write: Callable[[list[Row]], Sequence[Receipt]]) -> None:
        self.refused = 0
        self._write = write
        self._name = new_name()
        self._numbers = count(1)
        self._thread = ThreadPoolExecutor(1, "writer")
        self._waiting: deque[Waiting[Row, Receipt]] = deque()
        self._committing: list[Waiting[Row, Receipt]] = []
        self._flusher: asyncio.Task[None] | None = None
        self._busy_since = 0.0
        self._rows_since_lull = 0
        self._lull: asyncio.TimerHandle | None = None

    @property
    def stalled_seconds(self) -> float:
        return time.monotonic() - self._busy_since if self._committing else 0

    def submit(self, row: Row, size: int = 0) -> asyncio.Future[Receipt | None]:
        """Resolves once the row is committed, or to None if the database refuses this very row."""
        committed = asyncio.get_running_loop().create_future()
        self._waiting.append(Waiting(next(self._numbers), row, size, committed))
        if self._flusher is None or self._flusher.done():
            self._flusher = asyncio.create_task(self._flush())
        return committed

    async def close(self) -> None:
        self._cancel_lull()
        await asyncio.wrap_future(self._thread.submit(lambda: connection.close()))
        self._thread.shutdown()

    async def _flush(self) -> None:
        self._cancel_lull()
        while self._waiting:
            await self._gather()
            await self._take_group()
            if group := self._committing:
                self._busy_since = time.monotonic()
                receipts = await self._commit(Group(self._name, [(it.number, it.row) for it in group], self._write))
                self._committing = []
                for waiting, receipt in zip(group, receipts, strict=True):
                    waiting.settle(receipt)
                self._rows_since_lull += len(group)
        if self._rows_since_lull >= ROWS_WORTH_A_CHECKPOINT:
            self._lull = asyncio.get_running_loop().call_later(LULL_SECONDS, self._use_lull)

    def _use_lull(self) -> None:
        """Calls come in bursts. Left until it is due, SQLite's checkpoint would hold one of them up."""
        self._rows_since_lull = 0
        self._thread.submit(_checkpoint)

    def _cancel_lull(self) -> None:
        if self._lull:
            self._lull.cancel()

    async def _gather(self) -> None:
        """A commit costs as much as twenty rows. So it waits while rows keep coming, but never for the clock."""
        before = 0
        while before < len(self._waiting) < WORTHWHILE_GROUP:
            before = len(self._waiting)
            for _ in range(TURNS_BETWEEN_ROWS):
                await asyncio.sleep(0)

    async def _take_group(self) -> None:
        self._committing = [self._waiting.popleft() for _ in range(min(MAX_GROUP, len(self._waiting)))]

    async def _commit(self, group: Group[Receipt]) -> Sequence[Receipt | None]:
        reported = False
        while True:
            try:
                return await asyncio.get_running_loop().run_in_executor(self._thread, _attempt, group)
            except Exception as error:
                if isinstance(error, Error) and not isinstance(error, DataError | IntegrityError):
                    if not reported:
                        logger.error("The database is away; rows wait for it. %s", first_line(error))
                    reported = True
                    await asyncio.sleep(RETRY_SECONDS)
                elif len(group.rows) > 1:
                    # One bad row must not cost the others theirs.
                    singles = (Group(group.writer, [row], group.write) for row in group.rows)
                    return [receipt for single in singles for receipt in await self._commit(single)]
                else:
                    logger.error("A row could not be stored. %s", first_line(error))
                    self.refused += 1
                    return [None]


def new_name() -> str:
    return secrets.token_hex(16)


def forget_old_writers() -> None:
    if (old := WriterProgress.objects.filter(at__lt=timezone.now() - PROGRESS_KEPT)).exists():
        old.delete()


def _attempt(group: Group[Receipt]) -> Sequence[Receipt | None]:
    try:
        return atomically(group.write_once)
    except Error:
        connection.close()
        raise


def _checkpoint() -> None:
    if connection.vendor == "sqlite" and connection.connection:
        connection.connection.checkpoint_if_free()


def _advance(writer: str, number: int) -> int:
    """Returns how far the writer's rows were stored. It waits for a transaction that is storing some now."""
    table = WriterProgress._meta.db_table
    moved = insert(
        table,
        "name, stored, stored_before, at",
        [(writer, number, 0, sql_time(timezone.now()))],
        f"ON CONFLICT (name) DO UPDATE SET stored_before = {table}.stored, stored = excluded.stored, at = excluded.at "
        f"WHERE {table}.stored < excluded.stored RETURNING stored_before",
    )
    return moved[0][0] if moved else number
