"""Keeps the provider busy with work that nobody is waiting for: batches, files and validation's own calls."""

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from django.conf import settings

from eirel.runtime.event_loop import in_database_thread

Work = TypeVar("Work")

MAX_CHUNK = 128
POLL_SECONDS = 0.25


async def drive(take: Callable[[int], list[Work]], handle: Callable[[Work], Coroutine[Any, Any, None]]) -> None:
    """Runs until `take` has nothing more and every piece is handled. `take` may use the database."""
    # A piece holds its place until it is committed. The spare places keep the provider busy meanwhile,
    # and bound the paid calls that a kill can lose.
    capacity = settings.JUDGE_CONCURRENCY + settings.JUDGE_CONCURRENCY // 2
    chunk = min(capacity, MAX_CHUNK)
    waiting: deque[Work] = deque()
    running: set[asyncio.Task[None]] = set()
    errors: list[BaseException] = []
    wants_more = asyncio.Event()
    ran_dry = False

    def start_waiting() -> None:
        while waiting and len(running) < capacity and not errors:
            task = asyncio.create_task(handle(waiting.popleft()))
            running.add(task)
            task.add_done_callback(finished)

    def finished(task: asyncio.Task[None]) -> None:
        running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            errors.append(error)
        start_waiting()
        # Taking more competes with the calls that are going out, so it waits for a lull unless it must not.
        if not running or not (waiting or ran_dry):
            wants_more.set()

    try:
        while not errors:
            if len(waiting) < chunk:
                # Enough for every free place at once, as taking more would hold up the calls that are going out.
                taken = await in_database_thread(take, max(chunk, settings.JUDGE_CONCURRENCY - len(running)))
                ran_dry = not taken
                waiting.extend(taken)
                start_waiting()
                if taken and len(running) < settings.JUDGE_CONCURRENCY:
                    continue
            if not running:
                break
            wants_more.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    await wants_more.wait()
    finally:
        # Paid calls are seen through, whatever went wrong.
        waiting.clear()
        if running:
            await asyncio.wait(running)
    if errors:
        raise errors[0]
