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
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path


class Line:
    """Orders this process's threads, and the first of them queues on a file with the other processes'."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._file = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        # Held for the life of each process that has opened the database.
        self._users = os.open(f"{path}-users", os.O_RDWR | os.O_CREAT, 0o600)
        fcntl.flock(self._users, fcntl.LOCK_SH)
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

    def has_waiter(self) -> bool:
        """Whether a writer of any process waits for the lock that the caller holds."""
        # A descriptor of its own, so that this process's threads count too.
        with Path(self._path).open("rb") as file, suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            return False
        return True

    @contextmanager
    def alone(self) -> Iterator[bool]:
        """Yields whether no other process uses the database. If so, those that start meanwhile wait."""
        is_alone = False
        with suppress(BlockingIOError):
            fcntl.flock(self._users, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_alone = True
        try:
            yield is_alone
        finally:
            fcntl.flock(self._users, fcntl.LOCK_SH)


@cache
def line_for(database: str) -> Line:
    return Line(f"{database}-line")
