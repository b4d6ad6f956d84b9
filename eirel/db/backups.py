"""Copies of the embedded database. PostgreSQL has pg_dump."""

import sqlite3
from contextlib import closing
from pathlib import Path

from django.db import connection

from eirel.values.problems import Invalid


def back_up(target: Path) -> None:
    """A consistent copy, also while the service runs. Copying the file by hand would miss its log."""
    source = _embedded_path()
    if target.exists():
        raise Invalid(f"{target} already exists. Choose a new name.")
    draft = target.with_name(f"{target.name}.partial")
    draft.unlink(missing_ok=True)
    draft.touch(mode=0o600)
    _copy(source, draft)
    draft.replace(target)


def restore(backup: Path, *, replace: bool) -> None:
    target = _embedded_path()
    if not _holds_rows(backup, "django_migrations WHERE app = 'judges'"):
        raise Invalid(f"{backup} is not a backup of eirel-judge.")
    if not replace and any(_holds_rows(target, table) for table in ("judges_item", "eirel_token")):
        raise Invalid("The data folder already holds data. Restore into a new one, or add --replace.")
    connection.close()
    _copy(backup, target)


def _embedded_path() -> Path:
    if connection.vendor != "sqlite":
        raise Invalid("This database is PostgreSQL: use pg_dump and pg_restore.")
    return Path(connection.settings_dict["NAME"])


def _holds_rows(path: Path, rows: str) -> bool:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            return bool(database.execute(f"SELECT 1 FROM {rows} LIMIT 1").fetchone())
    except sqlite3.Error:
        return False


def _copy(source: Path, target: Path) -> None:
    try:
        with closing(sqlite3.connect(source)) as reader, closing(sqlite3.connect(target)) as writer:
            reader.backup(writer)
    except sqlite3.Error as error:
        raise Invalid(f"Could not copy {source} to {target}: {error}.") from None
