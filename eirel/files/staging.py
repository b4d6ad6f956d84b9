"""Holds a file's checked rows on disk, so that all of it is checked before any of it is stored."""

import pickle
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any

from eirel.files import paging
from eirel.values.problems import Invalid

MAX_FAULTS_SHOWN = 10
ROWS_PER_GROUP = 2000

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

    def __init__(self, database: sqlite3.Connection, name: str) -> None:
        self._database, self._name = database, name
        self.total = 0
        database.execute(f"CREATE TABLE {name} (key INTEGER, rows BLOB)")

    def add(self, keyed: Iterable[tuple[int, Any]]) -> None:
        groups = defaultdict(list)
        for key, value in keyed:
            groups[key].append(value)
        self.total += sum(map(len, groups.values()))
        rows = ((key, pickle.dumps(values)) for key, values in groups.items())
        self._database.executemany(f"INSERT INTO {self._name} VALUES (?, ?)", rows)

    def groups(self, rows_per_group: int = ROWS_PER_GROUP) -> Iterator[list[Any]]:
        """Values that share a key come in the same group, in the order in which they were added."""
        self._database.execute(f"CREATE INDEX IF NOT EXISTS {self._name}_by_key ON {self._name} (key)")
        group: list[Any] = []
        size, last = 0, None
        for key, rows in self._database.execute(f"SELECT key, rows FROM {self._name} ORDER BY key, rowid"):
            if key != last and (len(group) >= rows_per_group or size >= paging.LOT_SIZE):
                yield group
                group, size = [], 0
            group += pickle.loads(rows)
            size, last = size + len(rows), key
        if group:
            yield group


@contextmanager
def scratch_database() -> Iterator[sqlite3.Connection]:
    # With no name, SQLite uses a temporary file that only this process can open, and removes it even after a kill.
    with closing(sqlite3.connect("", check_same_thread=False)) as database:
        try:
            yield database
        except sqlite3.OperationalError as error:
            raise Invalid(f"The checked rows could not be kept in the temporary folder: {error}.") from None
