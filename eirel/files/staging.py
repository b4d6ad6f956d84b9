"""Holds a file's checked rows on disk, so that all of it is checked before any of it is stored."""

import pickle
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from eirel.files.columns import Columns, ColumnWatch
from eirel.files.paging import in_lots
from eirel.files.reading import Row, read_rows
from eirel.values.formats import counted
from eirel.values.problems import Invalid

MAX_FAULTS_SHOWN = 10

# Called with a stage's name, the rows done in it, and its total if that is known.
Report = Callable[[str, int, int | None], None]
# Called with a row's line or index, and what is wrong with it.
Reject = Callable[[int, str], None]


def unreported(stage: str, done: int, total: int | None) -> None:
    """For callers that show no progress."""


@dataclass(frozen=True)
class Imported:
    added: int
    unchanged: int
    # What was accepted, but may not be what the file's author meant.
    remarks: list[str] = field(default_factory=list)

    def describe(self, noun: str) -> str:
        return f"Imported {counted(self.added, noun)}; {self.unchanged:,} already stored."


class Faults:
    """Collects several faults, so that one run shows what to mend."""

    def __init__(self) -> None:
        self.found: list[tuple[int, str]] = []

    def add(self, line: int, fault: str) -> None:
        self.found.append((line, fault))
        if len(self.found) == MAX_FAULTS_SHOWN:
            self.raise_any("There may be more.")

    def raise_any(self, *ending: str) -> None:
        if lines := [*(f"line {line}: {fault}" for line, fault in sorted(self.found)), *ending]:
            raise Invalid("\n".join(lines))


class Stage:
    """Values, each under a key, in a temporary database that only this process can open."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        self.total = 0
        self.remarks: list[str] = []
        database.execute("CREATE TABLE staged (position INTEGER PRIMARY KEY, line, key, value)")

    def add(self, rows: Iterable[tuple[int, str, Any]]) -> None:
        self.total += self.database.executemany(
            "INSERT INTO staged (line, key, value) VALUES (?, ?, ?)",
            ((line, key, pickle.dumps(value)) for line, key, value in rows),
        ).rowcount

    def in_order(self, column: str = "position") -> Iterator[list[tuple[int, Any]]]:
        """Chunks of (line, value). In the order of `key`, rows that share one come in the same chunk."""
        rows = self.database.execute(f"SELECT {column}, line, value FROM staged ORDER BY {column}, position")
        groups = (list(group) for _, group in groupby(rows, itemgetter(0)))
        for lot in in_lots(groups, lambda group: sum([len(row[2]) for row in group])):
            yield [(line, pickle.loads(value)) for group in lot for _, line, value in group]


@contextmanager
def empty_stage() -> Iterator[Stage]:
    # With no name, SQLite uses a temporary file and removes it even after a kill.
    with closing(sqlite3.connect("", check_same_thread=False)) as database:
        yield Stage(database)


@contextmanager
def staged(
    path: Path,
    header: Sequence[Collection[str]],
    check: Callable[[Row], tuple[str, Any]],
    report: Report,
    columns: Columns | None = None,
) -> Iterator[Stage]:
    """`check` gives each row's key and value. Any fault, here or in the block, names the file."""
    faults, watch = Faults(), columns and ColumnWatch(columns)

    def rows() -> Iterator[Row]:
        try:
            for row in read_rows(path, header):
                if watch:
                    watch.see(row)
                yield row
        except Invalid as fault:
            faults.raise_any(fault.detail)

    def checked() -> Iterator[tuple[int, str, Any]]:
        for count, row in enumerate(rows(), 1):
            try:
                yield row.line, *check(row)
            except Invalid as fault:
                faults.add(row.line, fault.detail)
            if count % 1000 == 0:
                report("Checking", count, None)

    try:
        with empty_stage() as stage:
            stage.add(checked())
            faults.raise_any()
            stage.remarks += watch.remarks if watch else []
            stage.remarks += [] if stage.total else [f"{path.name} holds no rows."]
            report("Checking", stage.total, stage.total)
            yield stage
    except Invalid as fault:
        raise Invalid(f"{path.name} was refused, and nothing was stored.\n{fault.detail}") from None
