"""Django's SQLite backend, with writers that wait in line."""

import re
import sqlite3
import time
from contextlib import nullcontext
from typing import Any

from django.conf import settings
from django.db.backends.sqlite3 import base

from eirel.db.sqlite.line import Line, line_for

WRITE = re.compile(r"\s*(BEGIN|INSERT|UPDATE|DELETE)\b")
WORTH_WAITING = {"SQLITE_BUSY", "SQLITE_BUSY_RECOVERY"}
POLL_SECONDS = 0.001


class Connection(sqlite3.Connection):
    line: Line


class PatientCursor(sqlite3.Cursor):
    connection: Connection

    def execute(self, sql: str, parameters: Any = (), /) -> Any:
        # Every transaction begins by taking the lock.
        if self.connection.in_transaction:
            return super().execute(sql, parameters)
        deadline = time.monotonic() + settings.DATABASE_WAIT_SECONDS
        with self.connection.line.at_the_head(deadline) if WRITE.match(sql) else nullcontext():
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
        native = super().get_new_connection({**conn_params, "factory": Connection})
        native.line = line_for(str(conn_params["database"]))
        # From here on, the cursor does the waiting.
        native.execute("PRAGMA busy_timeout = 0")
        return native

    def create_cursor(self, name: str | None = None) -> Cursor:
        return self.connection.cursor(Cursor)
