"""Commits many callers' rows in one transaction, on one thread, without blocking their event loop."""

import asyncio
import logging
import secrets
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from typing import Generic, TypeVar

from django.db import DataError, Error, IntegrityError, connection
from django.utils import timezone

from eirel.db import heartbeats
from eirel.db.sql import atomically, first_line

logger = logging.getLogger(__name__)

Row = TypeVar("Row")
Receipt = TypeVar("Receipt")

MAX_GROUP = 500
RETRY_SECONDS = 0.25


@dataclass
class Group(Generic[Row, Receipt]):
    rows: list[Row]
    receipts: Sequence[Receipt] = ()
    at: datetime = field(default_factory=timezone.now)


class GroupWriter(Generic[Row, Receipt]):
    """Rows wait in memory while the database is away, and are written once when it returns."""

    def __init__(self, write: Callable[[list[Row]], Sequence[Receipt]]) -> None:
        self._write = write
        self._name = f"writer {secrets.token_hex(12)}"
        self._thread = ThreadPoolExecutor(1, "writer")
        self._waiting: deque[tuple[Row, asyncio.Future[Receipt | None]]] = deque()
        self._flusher: asyncio.Task[None] | None = None
        self._busy_since: float | None = None

    @property
    def backlog(self) -> int:
        return len(self._waiting)

    @property
    def stalled_seconds(self) -> float:
        return 0 if self._busy_since is None else time.monotonic() - self._busy_since

    def submit(self, row: Row) -> asyncio.Future[Receipt | None]:
        """Resolves once the row is committed, or to None if the database refuses this very row."""
        committed = asyncio.get_running_loop().create_future()
        self._waiting.append((row, committed))
        if self._flusher is None or self._flusher.done():
            self._flusher = asyncio.create_task(self._flush())
        return committed

    async def drain(self, seconds: float) -> None:
        if self._flusher:
            await asyncio.wait([self._flusher], timeout=seconds)

    async def close(self) -> None:
        await asyncio.wrap_future(self._thread.submit(lambda: connection.close()))
        self._thread.shutdown()

    async def _flush(self) -> None:
        while self._waiting:
            group = [self._waiting.popleft() for _ in range(min(MAX_GROUP, len(self._waiting)))]
            self._busy_since = time.monotonic()
            receipts = await self._commit([row for row, _ in group])
            self._busy_since = None
            for (_, committed), receipt in zip(group, receipts, strict=True):
                if not committed.done():
                    committed.set_result(receipt)

    async def _commit(self, rows: list[Row]) -> Sequence[Receipt | None]:
        group: Group[Row, Receipt] = Group(rows)
        reported = False
        while True:
            try:
                return await asyncio.get_running_loop().run_in_executor(self._thread, self._attempt, group)
            except Exception as error:
                if isinstance(error, Error) and not isinstance(error, DataError | IntegrityError):
                    if not reported:
                        logger.error("The database is away; rows wait in memory. %s", first_line(error))
                    reported = True
                    await asyncio.sleep(RETRY_SECONDS)
                elif len(rows) > 1:
                    # One bad row must not cost the others theirs.
                    return [receipt for row in rows for receipt in await self._commit([row])]
                else:
                    logger.error("A row could not be stored. %s", first_line(error))
                    return [None]

    def _attempt(self, group: Group[Row, Receipt]) -> Sequence[Receipt]:
        try:
            return atomically(lambda: self._write_once(group))
        except Error:
            connection.close()
            raise

    def _write_once(self, group: Group[Row, Receipt]) -> Sequence[Receipt]:
        """A server can commit, and be cut off before it says so. The mark tells the next attempt that it did."""
        if connection.vendor == "sqlite" or heartbeats.mark(self._name, group.at) or not group.receipts:
            group.receipts = self._write(group.rows)
        return group.receipts
