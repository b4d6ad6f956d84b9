"""Crossings between threads and event loops. Tasks and commands share one long-lived loop."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

import uvloop

from eirel.db.sql import with_fresh_connection

T = TypeVar("T")

# Text rules take microseconds on a usual answer, but a huge one would hold up every other call.
INLINE_CHARACTERS = 50_000

_starting = threading.Lock()
_database_threads = ThreadPoolExecutor(4, "database")


@cache
def _shared_loop() -> asyncio.AbstractEventLoop:
    loop = uvloop.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True, name="event-loop").start()
    return loop


def start_on_loop(work: Coroutine[Any, Any, T]) -> Future[T]:
    with _starting:
        loop = _shared_loop()
    return asyncio.run_coroutine_threadsafe(work, loop)


def run_on_loop(work: Coroutine[Any, Any, T]) -> T:
    return start_on_loop(work).result()


async def in_database_thread(work: Callable[..., T], *arguments: Any) -> T:
    return await asyncio.get_running_loop().run_in_executor(
        _database_threads, copy_context().run, with_fresh_connection, work, *arguments
    )


async def off_loop_if_large(characters: int, work: Callable[..., T], *arguments: Any) -> T:
    return work(*arguments) if characters <= INLINE_CHARACTERS else await asyncio.to_thread(work, *arguments)
