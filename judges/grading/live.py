"""Answers a call while its caller waits."""

import asyncio
import logging
from typing import Any

from django.conf import settings
from django.db import Error

from eirel.db.spool import Spool
from eirel.db.spooling_writer import STALL_SECONDS, SpoolingWriter
from eirel.db.sql import first_line
from eirel.runtime.event_loop import in_database_thread, off_loop_if_large
from eirel.runtime.processes import report_lost
from judges import ledger
from judges.definitions.choices import note_environment
from judges.grading.calls import JudgeCall
from judges.grading.responses import respond
from judges.grading.spooled import decode_records, encode_records, size_of
from judges.provider.asking import TimeLimit, close_provider, warm_up

logger = logging.getLogger(__name__)

writer = SpoolingWriter(ledger.store_each, Spool("calls"), encode_records, decode_records)
_in_flight: set[asyncio.Task[dict[str, Any]]] = set()


async def answer(call: JudgeCall) -> dict[str, Any]:
    # A task of its own, so that a paid call is recorded even if its caller hangs up.
    task = asyncio.create_task(_answer(call))
    _in_flight.add(task)
    task.add_done_callback(_in_flight.discard)
    return await asyncio.shield(task)


async def _answer(call: JudgeCall) -> dict[str, Any]:
    time_limit = TimeLimit.for_live_call()
    gradings = await call.grade(time_limit)
    # The wait must also end before the caller's own timeout does.
    wait = min(STALL_SECONDS, max(0, time_limit.seconds_left) + min(0.5, settings.JUDGE_TIMEOUT_SECONDS / 15))
    records = [grading.record for grading in gradings if grading.verdicts]
    trust = await writer.store(records, size_of(records), wait) if records else {}
    return await off_loop_if_large(call.jobs[0].size, respond, call, gradings, trust)


def calls_in_flight() -> int:
    return len(_in_flight)


async def start_judging() -> None:
    """For the start of a web process or a worker."""
    try:
        await in_database_thread(note_environment)
    except Error as error:
        logger.warning("Could not record the judges' settings. %s", first_line(error))
    await warm_up()


async def start() -> None:
    writer.replay()
    await start_judging()


async def finish_calls() -> None:
    if _in_flight:
        await asyncio.wait(_in_flight)
    report_lost(await writer.stop())
    await close_provider()
