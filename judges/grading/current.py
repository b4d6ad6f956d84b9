"""Keeps the versions in use at hand in a web process, so that a call reads no table to find its judge."""

import asyncio
import logging
import time
from contextlib import suppress

from django.db import Error

from eirel.db.sql import first_line
from eirel.runtime.event_loop import in_database_thread
from judges.definitions.catalogue import as_stored, remember
from judges.definitions.choices import SETTLING_SECONDS
from judges.grading.calls import BUILT_IN, Judge, configured_judge, judge_in_use

logger = logging.getLogger(__name__)

# Under load the next reading is ready before this one runs out, so no call waits for it.
READ_AGAIN_SECONDS = SETTLING_SECONDS * 0.7
# While the database is away, calls go on with the last reading.
WAIT_SECONDS = 1
MAX_KEPT = 1000

Asked = tuple[str, str, int | None]


class Reading:
    """What one judge, version and panel size stand for."""

    def __init__(self, asked: Asked) -> None:
        self.name, self.version_id, self.panel = asked
        self.judge: Judge | None = None
        self.read_at = self.started_at = -float("inf")
        self.is_stored = False
        self.reader: asyncio.Task[None] | None = None
        self.answered: asyncio.Future[Exception | None]

    async def current(self) -> Judge:
        now = time.monotonic()
        if now - self.read_at > READ_AGAIN_SECONDS and self._is_idle():
            self.started_at, self.answered = now, asyncio.get_running_loop().create_future()
            self.reader = asyncio.create_task(self._read())
        if self.judge and now - self.read_at < SETTLING_SECONDS:
            return self.judge
        can_go_on = self.judge or (self.name in BUILT_IN and not self.version_id)
        await asyncio.wait([self.answered], timeout=self.started_at + WAIT_SECONDS - now if can_go_on else None)
        error = self.answered.result() if self.answered.done() else None
        if error and not (can_go_on and isinstance(error, Error)):
            raise error
        return self.judge or configured_judge(self.name).with_panel(self.panel)

    def _is_idle(self) -> bool:
        return self.reader is None or self.reader.done() or self.reader.get_loop() is not asyncio.get_running_loop()

    async def _read(self) -> None:
        try:
            judge = await in_database_thread(self._look_up)
        except Exception as error:
            if isinstance(error, Error):
                logger.debug("Could not read which version is in use. %s", first_line(error))
                self.read_at = self.started_at if self.judge else self.read_at
            self.answered.set_result(error)
            return
        if judge != self.judge:
            self.judge, self.is_stored = judge, False
        self.read_at = self.started_at
        self.answered.set_result(None)
        # Only now, since a write can wait long for its turn.
        if not self.is_stored:
            with suppress(Error):
                await in_database_thread(judge.each, remember)
                self.is_stored = True

    def _look_up(self) -> Judge:
        judge = judge_in_use(self.name).naming(self.version_id)
        return judge.with_panel(self.panel).each(as_stored) if self.panel else judge


_readings: dict[Asked, Reading] = {}


async def current_judge(name: str, version_id: str = "", panel: int | None = None) -> Judge:
    asked = (name, version_id, panel)
    if asked not in _readings:
        if len(_readings) >= MAX_KEPT:
            for unknown in [key for key, reading in _readings.items() if reading.judge is None]:
                del _readings[unknown]
        _readings[asked] = Reading(asked)
    return await _readings[asked].current()
