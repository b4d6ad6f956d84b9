"""A group writer for rows that were paid for: those that the database does not take in time go to a spool.

A writer numbers its rows, and each transaction notes how far they are stored. So any process may store what is in
the spool, at any time, and each row is still stored once.
"""

import asyncio
import logging
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import suppress

from eirel.db.group_writer import Group, GroupWriter, Receipt, Row, new_name
from eirel.db.spool import Spool
from eirel.db.sql import first_line

logger = logging.getLogger(__name__)

STALL_SECONDS = 1.5
# For rows that the spool does not take either.
MAX_MEMORY_BYTES = 64 * 2**20
SPOOL_ERRORS = (sqlite3.Error, OSError)
SPOOL_RETRY_SECONDS = 10


class SpoolingWriter(GroupWriter[Row, Receipt]):
    """`decode` runs in the transaction that stores its row."""

    def __init__(
        self,
        write: Callable[[list[Row]], Sequence[Receipt]],
        spool: Spool,
        encode: Callable[[Row], bytes],
        decode: Callable[[bytes], Row],
    ) -> None:
        super().__init__(write)
        self.spooled = 0
        self._dropped = 0
        self._spool, self._encode, self._decode = spool, encode, decode
        self._moving = asyncio.Lock()
        self._last_spooled = 0
        self._is_name_spent = self._is_spool_failing = self._may_hold_rows = False
        self._replayer: asyncio.Task[None] | None = None

    @property
    def backlog(self) -> int:
        return self.spooled + len(self._waiting)

    @property
    def is_stalled(self) -> bool:
        return self.stalled_seconds > STALL_SECONDS

    @property
    def is_replaying(self) -> bool:
        return self._replayer is not None and not self._replayer.done()

    async def store(self, row: Row, size: int, seconds: float = STALL_SECONDS) -> Receipt | None:
        """Returns None if the database did not take the row within `seconds`. It is then in the spool."""
        committed = self.submit(row, size)
        if not self.is_stalled:
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    return await committed
        await asyncio.shield(self.spill())
        return None

    async def spill(self) -> None:
        """Moves every row that is not yet committed to the spool, and lets those who wait for them go on."""
        async with self._moving:
            if not (rows := [it for it in (*self._committing, *self._waiting) if it.number > self._last_spooled]):
                return
            try:
                await asyncio.to_thread(self._spool.add, self._name, ((it.number, self._encode(it.row)) for it in rows))
            except SPOOL_ERRORS as error:
                if not self._is_spool_failing:
                    logger.error("%s cannot be written; rows wait in memory. %s", self._spool.path, first_line(error))
                self._is_spool_failing = True
                self._bound_memory()
            else:
                self._last_spooled, self._is_name_spent, self._is_spool_failing = rows[-1].number, True, False
                self.spooled += len(rows)
                while self._waiting and self._waiting[0].number <= self._last_spooled:
                    self._waiting.popleft()
                self.replay()
            for waiting in rows:
                waiting.settle(None)

    def replay(self) -> None:
        """Starts to store what is in the spool, whichever process left it."""
        self._may_hold_rows = True
        if not self.is_replaying:
            self._replayer = asyncio.create_task(self._replay())

    async def stop(self) -> int:
        """Returns how many rows, since the start, have reached neither the database nor the spool."""
        if self._flusher:
            await asyncio.wait([self._flusher], timeout=STALL_SECONDS)
        await self.spill()
        if self._flusher and self._is_spool_failing:
            await asyncio.wait([self._flusher], timeout=4 * STALL_SECONDS)
        for task in filter(None, (self._flusher, self._replayer)):
            task.cancel()
        if self.spooled:
            logger.warning("%d calls wait in %s, and are stored at the next start", self.spooled, self._spool.path)
        unsaved = sum(it.number > self._last_spooled for it in (*self._committing, *self._waiting))
        return self.refused + self._dropped + unsaved

    async def _take_group(self) -> None:
        async with self._moving:
            # Rows are stored in their order. Under a new name, these need not wait for the spooled ones.
            if self._is_name_spent:
                self._name, self._is_name_spent = new_name(), False
            await super()._take_group()

    def _bound_memory(self) -> None:
        size = sum(waiting.size for waiting in (*self._committing, *self._waiting))
        while size > MAX_MEMORY_BYTES and self._waiting:
            size -= self._waiting.pop().size
            self._dropped += 1
            logger.error("The backlog is full: %d calls have gone unrecorded", self._dropped)

    async def _replay(self) -> None:
        while self._may_hold_rows:
            self._may_hold_rows = False
            try:
                self.spooled = await asyncio.to_thread(self._spool.count)
                while oldest := await asyncio.to_thread(self._spool.oldest):
                    writer, rows = oldest
                    await self._commit(Group(writer, rows, lambda rows: self._write([*map(self._decode, rows)])))
                    await asyncio.to_thread(self._spool.remove, writer, rows[-1][0])
                    self.spooled = max(0, self.spooled - len(rows))
                self.spooled = 0
            except SPOOL_ERRORS as error:
                logger.error("%s cannot be read. %s", self._spool.path, first_line(error))
                self._may_hold_rows = True
                await asyncio.sleep(SPOOL_RETRY_SECONDS)
