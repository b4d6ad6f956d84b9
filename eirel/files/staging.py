"""Holds a file's checked rows on disk, so that all of it is checked before any of it is stored."""

import pickle
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain
from typing import Any

from eirel.db.sql import chunks, named
from eirel.files import paging
from eirel.values.problems import Invalid

MAX_FAULTS_SHOWN = 10
ROWS_PER_GROUP = 2000
MAX_ROWS_PER_GROUP = 8000
ROWS_PER_INSERT = 100

# Called with a stage's name, the rows done in it, and its total if that is known.
Report = Callable[[str, int, int | None], None]


def unreported(stage: str, done: int, total: int | None) -> None:
    """For callers that show no progress."""


class Faults:
    """Collects several faults, so that one run shows what to mend. Each line keeps its first."""

    def __init__(self) -> None:
        self.found: list[tuple[int, str]] = []
        self.lines: set[int] = set()

    def add(self, line: int, fault: str) -> None:
        if line not in self.lines:
            self.lines.add(line)
            self.found.append((line, fault))

    @property
    def is_full(self) -> bool:
        return len(self.found) >= MAX_FAULTS_SHOWN

    def raise_any(self, *ending: str) -> None:
        shown = [f"line {line}: {fault}" for line, fault in sorted(self.found)[:MAX_FAULTS_SHOWN]]
        if lines := [*shown, *["There may be more."] * (len(shown) == MAX_FAULTS_SHOWN), *ending]:
            raise Invalid("\n".join(lines))


class Shelf:
    """Values that are put away in any order, and come back in the order of their whole-number keys."""

    def __init__(self, database: sqlite3.Connection, name: str, kind: Any = None) -> None:
        """With a `kind` of named tuple, plain tuples go in, which are quicker to pickle, and come back as those."""
        self._database, self._name, self._kind = database, name, kind
        self.total = 0
        self._last_key, self._is_sorted = 0, True
        database.execute(f"CREATE TABLE {name} (key INTEGER, rows BLOB)")

    def add(self, keyed: Iterable[tuple[int, Any]]) -> None:
        groups = defaultdict(list)
        for key, value in keyed:
            groups[key].append(value)
        self.total += sum(map(len, groups.values()))
        keys = sorted(groups)
        if keys:
            self._is_sorted &= keys[0] >= self._last_key
            self._last_key = max(self._last_key, keys[-1])
        rows = zip(keys, map(pickle.dumps, map(groups.get, keys)), strict=True)
        put(self._database, self._name, rows)

    def groups(self, rows_per_group: int = ROWS_PER_GROUP, seconds: float = 0) -> Iterator[list[Any]]:
        """Values that share a key come in the same group, in the order in which they were added.

        Groups grow for a caller who gets through one in less than `seconds`.
        """
        self._sort()
        group: list[Any] = []
        size, last, enough = 0, None, float(rows_per_group)
        for key, rows in self._database.execute(f"SELECT key, rows FROM {self._name} ORDER BY rowid"):
            if key != last and (len(group) >= enough or size >= paging.LOT_SIZE):
                began = time.perf_counter()
                yield group
                pace = len(group) / max(time.perf_counter() - began, 1e-6)
                group, size, enough = [], 0, max(rows_per_group, min(pace * seconds, MAX_ROWS_PER_GROUP))
            group += named(self._kind, pickle.loads(rows)) if self._kind else pickle.loads(rows)
            size, last = size + len(rows), key
        if group:
            yield group

    def _sort(self) -> None:
        """An index would read a shuffled file's rows from all over the disk, which takes longer than to copy them."""
        if not self._is_sorted:
            unsorted, self._name, self._is_sorted = self._name, f"{self._name}_sorted", True
            self._database.execute(f"CREATE TABLE {self._name} AS SELECT * FROM {unsorted} ORDER BY key, rowid")


def put(database: sqlite3.Connection, table: str, rows: Iterable[tuple[Any, ...]]) -> None:
    """A statement for each row would take twice as long."""
    for some in chunks(rows, ROWS_PER_INSERT):
        values = ",".join([f"({','.join('?' * len(some[0]))})"] * len(some))
        database.execute(f"INSERT INTO {table} VALUES {values}", [*chain(*some)])


@contextmanager
def scratch_database() -> Iterator[sqlite3.Connection]:
    # With no name, SQLite uses a temporary file that only this process can open, and removes it even after a kill.
    # A cached statement keeps its last values.
    with closing(sqlite3.connect("", check_same_thread=False, cached_statements=8)) as database:
        try:
            # Nothing here is rolled back.
            database.executescript("PRAGMA journal_mode = OFF; PRAGMA secure_delete = OFF")
            yield database
        except sqlite3.OperationalError as error:
            raise Invalid(f"The checked rows could not be kept in the temporary folder: {error}.") from None
