"""Django's SQLite backend, with writers that wait in line and checkpoints that no write overlaps.

Before 3.51.3, SQLite can lose commits if one connection starts the log afresh just as another begins a checkpoint
(https://sqlite.org/wal.html#walresetbug). Its automatic checkpoints run after the write lock is given up, which
allows that. So they are off, and whoever is at the head of the line makes them while nobody else can write.
"""

import os
import re
import sqlite3
import time
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db.backends.sqlite3 import base

from eirel.db.sqlite.line import Line, line_for

WRITE = re.compile(r"\s*(BEGIN|INSERT|UPDATE|DELETE|REPLACE|CREATE|DROP|ALTER|ANALYZE|VACUUM)\b")
WORTH_WAITING = {"SQLITE_BUSY", "SQLITE_BUSY_RECOVERY"}
POLL_SECONDS = 0.001
# SQLite cuts the log's file back to this when it starts afresh, so a longer one is due for a checkpoint.
LOG_BYTES = 16 * 2**20


class Connection(sqlite3.Connection):
    line: Line
    log_path: str

    @property
    def is_log_long(self) -> bool:
        with suppress(FileNotFoundError):
            return os.stat(self.log_path).st_size > LOG_BYTES  # noqa: PTH116
        return False

    def empty_log(self) -> bool:
        """Returns whether it could. A reader that is under way keeps it from doing so."""
        deadline = _deadline()
        with self.line.at_the_head(deadline):
            return PatientCursor(self).checkpoint("TRUNCATE", deadline)

    def checkpoint_if_free(self) -> None:
        now = time.monotonic()
        with suppress(sqlite3.OperationalError), self.line.at_the_head(now):
            PatientCursor(self).checkpoint("FULL", now)


class PatientCursor(sqlite3.Cursor):
    connection: Connection

    def execute(self, sql: str, parameters: Any = (), /) -> Any:
        # Every transaction begins by taking the lock.
        if self.connection.in_transaction:
            return super().execute(sql, parameters)
        deadline = _deadline()
        if not WRITE.match(sql):
            return self._keep_trying(sql, parameters, deadline)
        with self.connection.line.at_the_head(deadline):
            if self.connection.is_log_long:
                self.checkpoint("FULL", deadline)
            return self._keep_trying(sql, parameters, deadline)

    def checkpoint(self, mode: str, deadline: float) -> bool:
        """At the head of the line. The writer before us may still be at work, and none can start after it."""
        self._keep_trying("BEGIN IMMEDIATE", (), deadline)
        super().execute("COMMIT")
        # With no room to copy the log into, or a query of our own still open, the write can go on without.
        with suppress(sqlite3.OperationalError):
            return not super().execute(f"PRAGMA wal_checkpoint({mode})").fetchall()[0][0]
        return False

    def _keep_trying(self, sql: str, parameters: Any, deadline: float) -> Any:
        while True:
            try:
                return super().execute(sql, parameters)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorname not in WORTH_WAITING or time.monotonic() >= deadline:
                    raise
            time.sleep(POLL_SECONDS)


class Cursor(base.SQLiteCursorWrapper, PatientCursor):
    pass


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Connection:
        line = line_for(str(conn_params["database"]))
        native = super().get_new_connection({**conn_params, "factory": Connection})
        native.line, native.log_path = line, f"{conn_params['database']}-wal"
        native.execute("PRAGMA wal_autocheckpoint = 0")
        native.execute(f"PRAGMA journal_size_limit = {LOG_BYTES}")
        # From here on, the cursor does the waiting.
        native.execute("PRAGMA busy_timeout = 0")
        return native

    def create_cursor(self, name: str | None = None) -> Cursor:
        return self.connection.cursor(Cursor)


def _deadline() -> float:
    return time.monotonic() + settings.DATABASE_WAIT_SECONDS
