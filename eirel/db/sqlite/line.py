"""Writers get SQLite's one lock in the order in which they asked.

Left to itself, SQLite has a waiter sleep for longer after each try. Under steady writing newcomers keep
winning, and the oldest waiter times out. Here only the head of the line tries.
"""

import fcntl
import os
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache


class Line:
    """Orders this process's threads, and the first of them queues on a file with the other processes'."""

    def __init__(self, path: str) -> None:
        self._file = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        self._threads: deque[int] = deque()
        self._moved = threading.Condition()

    @contextmanager
    def at_the_head(self, deadline: float) -> Iterator[None]:
        me = threading.get_ident()
        try:
            with self._moved:
                self._threads.append(me)
                if not self._moved.wait_for(lambda: self._threads[0] == me, deadline - time.monotonic()):
                    raise sqlite3.OperationalError("database is locked")
            try:
                # This needs no timeout: whoever is ahead leaves by their own deadline.
                fcntl.flock(self._file, fcntl.LOCK_EX)
                yield
            finally:
                fcntl.flock(self._file, fcntl.LOCK_UN)
        finally:
            with self._moved:
                self._threads.remove(me)
                self._moved.notify_all()


@cache
def line_for(database: str) -> Line:
    return Line(f"{database}-line")
