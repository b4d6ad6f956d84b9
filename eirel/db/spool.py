"""A file in the data folder for rows that the database has yet to take. All of a host's processes share it."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.conf import settings

from eirel.db.group_writer import MAX_GROUP

MAX_BYTES = 2**30
PAGE_BYTES = 4096
GROUP_BYTES = 8 * 2**20
# One statement, since another process may remove these rows between two.
OLDEST = "SELECT * FROM waiting WHERE writer = (SELECT writer FROM waiting ORDER BY rowid LIMIT 1) ORDER BY number"


class Spool:
    def __init__(self, name: str) -> None:
        self.name = name

    @property
    def path(self) -> Path:
        return settings.DATA_DIR / f"waiting-{self.name}.sqlite3"

    def add(self, writer: str, rows: Iterable[tuple[int, bytes]]) -> None:
        """All or none, and synced."""
        self.path.touch(mode=0o600)
        with self._open() as file:
            file.executemany("INSERT OR IGNORE INTO waiting VALUES (?, ?, ?)", ((writer, *row) for row in rows))

    def oldest(self) -> tuple[str, list[tuple[int, bytes]]] | None:
        """The writer that has waited longest, and its first rows."""
        if not self.path.exists():
            return None
        with self._open() as file:
            writer, rows, size = "", [], 0
            for writer, number, row in file.execute(OLDEST):  # noqa: B007
                rows.append((number, row))
                size += len(row)
                if size > GROUP_BYTES or len(rows) == MAX_GROUP:
                    break
            return (writer, rows) if rows else None

    def remove(self, writer: str, last_number: int) -> None:
        with self._open() as file:
            file.execute("DELETE FROM waiting WHERE writer = ? AND number <= ?", (writer, last_number))

    def count(self) -> int:
        if not self.path.exists():
            return 0
        with self._open() as file:
            return file.execute("SELECT COUNT(*) FROM waiting").fetchone()[0]

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.path)) as file, file:
            # The file shrinks as its rows leave, so it keeps none of their text.
            file.executescript(
                f"PRAGMA page_size = {PAGE_BYTES}; PRAGMA max_page_count = {MAX_BYTES // PAGE_BYTES};"
                "PRAGMA secure_delete = ON;"
            )
            if not file.execute("SELECT 1 FROM sqlite_schema").fetchone():
                file.executescript(
                    "PRAGMA auto_vacuum = FULL;"
                    "CREATE TABLE IF NOT EXISTS waiting (writer, number, row, UNIQUE (writer, number))"
                )
            yield file
