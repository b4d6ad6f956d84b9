"""Holds a file's checked rows on disk, so that all of it is checked before any of it is stored."""

import pickle
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from eirel.db import ROWS_PER_STATEMENT
from eirel.files.reading import Row, read_rows
from eirel.formats import counted
from eirel.problems import Invalid

MAX_FAULTS_SHOWN = 10
CHUNK_BYTES = 4 * 2**20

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

    def describe(self, noun: str) -> str:
        return f"Imported {counted(self.added, noun)}; {self.unchanged:,} already stored."


class Faults:
    """Collects several faults, so that one run shows what to mend."""

    def __init__(self) -> None:
        self.found: list[str] = []

    def add(self, line: int, fault: str) -> None:
        self.found.append(f"line {line}: {fault}")
        if len(self.found) == MAX_FAULTS_SHOWN:
            self.found.append("There may be more.")
            self.raise_any()

    def raise_any(self) -> None:
        if self.found:
            raise Invalid("\n".join(self.found))


class Stage:
    """Values, each under a key, in a temporary database that only this process can open."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        self.total = 0
        database.execute("CREATE TABLE staged (position INTEGER PRIMARY KEY, line, key, value)")

    def add(self, rows: Iterable[tuple[int, str, Any]]) -> None:
        self.total += self.database.executemany(
            "INSERT INTO staged (line, key, value) VALUES (?, ?, ?)",
            ((line, key, pickle.dumps(value)) for line, key, value in rows),
        ).rowcount

    def in_order(self, column: str = "position") -> Iterator[list[tuple[int, Any]]]:
        """Chunks of (line, value). In the order of `key`, rows that share one come in the same chunk."""
        chunk: list[tuple[int, Any]] = []
        size = 0
        rows = self.database.execute(f"SELECT {column}, line, value FROM staged ORDER BY {column}, position")
        for _, group in groupby(rows, lambda row: row[0]):
            for _, line, value in group:
                chunk.append((line, pickle.loads(value)))
                size += len(value)
            if len(chunk) >= ROWS_PER_STATEMENT or size >= CHUNK_BYTES:
                yield chunk
                chunk, size = [], 0
        if chunk:
            yield chunk


@contextmanager
def empty_stage() -> Iterator[Stage]:
    # With no name, SQLite uses a temporary file and removes it even after a kill.
    with closing(sqlite3.connect("", check_same_thread=False)) as database:
        yield Stage(database)


@contextmanager
def staged(
    path: Path, header: Sequence[Collection[str]], check: Callable[[Row], tuple[str, Any]], report: Report
) -> Iterator[Stage]:
    """`check` gives each row's key and value. Any fault, here or in the block, names the file."""
    faults = Faults()

    def checked() -> Iterator[tuple[int, str, Any]]:
        for count, row in enumerate(read_rows(path, header), 1):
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
            report("Checking", stage.total, stage.total)
            yield stage
    except Invalid as fault:
        raise Invalid(f"{path.name} was refused, and nothing was stored.\n{fault.detail}") from None
