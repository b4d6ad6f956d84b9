"""Copies of the embedded database. PostgreSQL has pg_dump."""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.db import connection

from eirel.db.sqlite.line import line_for
from eirel.values.problems import Invalid

OUR_MIGRATIONS = "django_migrations WHERE app = 'judges'"
LOG_ENDINGS = ("-wal", "-shm", "-journal")


def back_up(target: Path) -> int:
    """Returns how many items it holds. It is consistent while the service runs, unlike a copy of the file."""
    source = _embedded_path()
    if not source.is_file() or not _holds_rows(source, OUR_MIGRATIONS):
        raise Invalid(f"There is no database at {source}. Check EIREL_DATA_DIR.")
    if target.exists():
        raise Invalid(f"{target} already exists. Choose a new name.")
    if target.resolve() in _logs_of(source):
        raise Invalid(f"{target} belongs to the database. Choose another name.")
    with _sound_copy(source, target) as draft, _reading(draft) as copy:
        (items,) = copy.execute("SELECT COUNT(*) FROM judges_item").fetchone()
    return items


def restore(backup: Path, *, replace: bool) -> None:
    target = _embedded_path()
    if not backup.is_file() or not _holds_rows(backup, OUR_MIGRATIONS):
        raise Invalid(f"{backup} is not a backup of eirel-judge.")
    connection.close()
    with line_for(str(target)).alone() as is_alone:
        if not is_alone:
            raise Invalid(f"Another process is using {target}. Stop the service first.")
        if target.exists() and not replace:
            _refuse_to_discard(target)
        with _sound_copy(backup, target):
            # The old log would be played over the new file.
            for log in _logs_of(target):
                log.unlink(missing_ok=True)


def _refuse_to_discard(target: Path) -> None:
    advice = "Restore into a new data folder, or add --replace."
    try:
        holds_data = any(_holds_rows(target, table) for table in ("judges_item", "eirel_token"))
    except Invalid as damage:
        raise Invalid(f"{damage.detail} {advice}") from None
    if holds_data:
        raise Invalid(f"The data folder already holds data. {advice}")


def _embedded_path() -> Path:
    if connection.vendor != "sqlite":
        raise Invalid("This database is PostgreSQL: use pg_dump and pg_restore.")
    return Path(connection.settings_dict["NAME"])


def _logs_of(database: Path) -> list[Path]:
    return [Path(f"{database.resolve()}{ending}") for ending in LOG_ENDINGS]


def _holds_rows(path: Path, rows: str) -> bool:
    with _reading(path) as database:
        is_there = database.execute("SELECT 1 FROM sqlite_schema WHERE name = ?", rows.split()[:1]).fetchone()
        return bool(is_there and database.execute(f"SELECT 1 FROM {rows} LIMIT 1").fetchone())


@contextmanager
def _reading(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            yield database
    except sqlite3.OperationalError as error:
        raise Invalid(f"Could not read or copy {path}: {error}.") from None
    except (sqlite3.Error, UnicodeDecodeError) as error:
        raise Invalid(f"{path} is damaged, or is not a backup of eirel-judge: {error}.") from None


@contextmanager
def _sound_copy(source: Path, target: Path) -> Iterator[Path]:
    """Yields a checked copy, which then takes the target's name. A failure leaves nothing behind."""
    if not target.parent.is_dir():
        raise Invalid(f"There is no folder {target.parent}.")
    with tempfile.TemporaryDirectory(prefix=f".{target.name}-", dir=target.parent) as folder:
        (draft := Path(folder, "draft")).touch(mode=0o600)
        with _reading(source) as database:
            if database.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]:
                raise Invalid(f"{source} is damaged: it fails SQLite's integrity check.")
            # Row by row, so that nothing that was deleted comes along.
            database.execute("VACUUM INTO ?", [str(draft)])
        _sync(draft)
        yield draft
        draft.replace(target)
    _sync(target.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
