"""Answers a call while its caller waits."""

import asyncio
import logging
from typing import Any

from django.conf import settings

from eirel.db.group_writer import GroupWriter
from eirel.runtime.event_loop import off_loop_if_large
from judges import ledger
from judges.grading.calls import JudgeCall
from judges.grading.responses import respond
from judges.ledger.records import Record, Trust
from judges.provider.asking import TimeLimit, close_provider

logger = logging.getLogger(__name__)

LEDGER_WAIT_SECONDS = 1.5
# Enough to ride out a database restart, and a bound on memory if it never comes back.
MAX_BACKLOG = 20_000

writer: GroupWriter[list[Record], dict[str, Trust]] = GroupWriter(ledger.store_each)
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
    wait = min(LEDGER_WAIT_SECONDS, max(0, time_limit.seconds_left) + min(0.5, settings.JUDGE_TIMEOUT_SECONDS / 15))
    trust = await _commit([grading.record for grading in gradings if grading.verdicts], wait)
    return await off_loop_if_large(call.jobs[0].size, respond, call, gradings, trust)


async def _commit(records: list[Record], seconds: float) -> dict[str, Trust] | None:
    if not records:
        return {}
    if writer.backlog >= MAX_BACKLOG:
        logger.error("The ledger's backlog is full, so a verdict goes unrecorded")
        return None
    committed = writer.submit(records)
    try:
        async with asyncio.timeout(0 if is_ledger_stalled() else seconds):
            return await committed
    except TimeoutError:
        return None


def is_ledger_stalled() -> bool:
    return writer.stalled_seconds > LEDGER_WAIT_SECONDS


def calls_in_flight() -> int:
    return len(_in_flight)


async def finish_calls() -> None:
    if _in_flight:
        await asyncio.wait(_in_flight)
    await writer.drain(settings.DATABASE_WAIT_SECONDS)
    await close_provider()
