"""SQL that runs the same on SQLite and PostgreSQL, for paths where the ORM is too slow."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime
from functools import lru_cache
from itertools import chain, count, islice, repeat
from types import NoneType
from typing import Any, TypeVar

from django.db import OperationalError, connection, transaction

from eirel.db.sqlite.base import PatientCursor

T = TypeVar("T")

ROWS_PER_STATEMENT = 500
MANY_ROWS = 100
LITERALS = {(NoneType, None): "NULL", (bool, True): "TRUE", (bool, False): "FALSE", (int, 0): "0", (str, ""): "''"}
DEADLOCK = "40P01"


def chunks(values: Iterable[T], size: int = ROWS_PER_STATEMENT) -> Iterator[list[T]]:
    iterator = iter(values)
    while chunk := list(islice(iterator, size)):
        yield chunk


def query(sql: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall() if cursor.description else []


def slots(values: Sequence[Any]) -> str:
    return f"({','.join(['%s'] * len(values))})"


def insert(table: str, columns: str, rows: Iterable[Sequence[Any]], ending: str = "") -> list[tuple[Any, ...]]:
    """`ending` may hold ON CONFLICT and RETURNING clauses."""
    returned: list[tuple[Any, ...]] = []
    for chunk in chunks(rows):
        verb = "INSERT"
        literals: tuple[str | None, ...] = (None,) * len(chunk[0])
        parameters: Iterable[Any] = chain(*chunk)
        if len(chunk) >= MANY_ROWS:
            literals, parameters = _without_constants(chunk)
            # SQLite then keeps no journal for the statement. A failure rolls the transaction back anyway.
            verb = "INSERT OR FAIL" if connection.vendor == "sqlite" and connection.in_atomic_block else verb
        values = _values(len(chunk), literals, connection.vendor)
        with connection.wrap_database_errors, closing(_native_cursor()) as cursor:
            cursor.execute(f"{verb} INTO {table} ({columns}) VALUES {values} {ending}", [*parameters])
            returned += cursor.fetchall() if cursor.description else []
    return returned


def _without_constants(rows: list[Sequence[Any]]) -> tuple[tuple[str | None, ...], Iterable[Any]]:
    """The literal of each column that has one value throughout, and the other columns' values. Binding is slow."""
    literals, varying = [], []
    for column in zip(*rows, strict=True):
        first = column[0]
        literal = LITERALS.get((type(first), first)) if not first or first is True else None
        literals.append(literal if literal and column.count(first) == len(column) else None)
        if not literals[-1]:
            varying.append(column)
    return tuple(literals), chain(*zip(*varying, strict=True))


@lru_cache(maxsize=64)
def _values(rows: int, literals: tuple[str | None, ...], vendor: str) -> str:
    marks = repeat("?") if vendor == "sqlite" else map("${}".format, count(1))
    return ",".join(f"({','.join([literal or next(marks) for literal in literals])})" for _ in range(rows))


def _native_cursor() -> Any:
    """Django's own rewrites each placeholder in Python, which takes a third of a bulk load's time."""
    connection.ensure_connection()
    connection.validate_no_broken_transaction()
    if connection.vendor == "sqlite":
        return PatientCursor(connection.connection)
    return connection.Database.RawCursor(connection.connection)  # type: ignore[attr-defined]


@lru_cache(maxsize=16)
def sql_time(instant: datetime) -> str:
    """The text that Django stores on SQLite. PostgreSQL reads it too, as the session's zone is UTC."""
    return str(instant.astimezone(UTC).replace(tzinfo=None))


def atomically(work: Callable[[], T]) -> T:
    """Runs `work` in a transaction, and again if PostgreSQL ends it to break a deadlock."""
    for _ in range(0 if connection.in_atomic_block else 3):
        try:
            with transaction.atomic():
                return work()
        except OperationalError as error:
            if getattr(error.__cause__, "sqlstate", None) != DEADLOCK:
                raise
    with transaction.atomic():
        return work()


def take_turns(name: str) -> None:
    """Holds a named lock until the transaction ends. SQLite has only one writer anyway."""
    if connection.vendor == "postgresql":
        query("SELECT pg_advisory_xact_lock(%s)", [zlib.crc32(name.encode())])


def with_fresh_connection(work: Callable[..., T], *arguments: Any) -> T:
    """For long-lived threads, which Django's request cycle never checks for a dead connection."""
    connection.close_if_unusable_or_obsolete()
    return work(*arguments)


def first_line(error: BaseException) -> str:
    """A database error's later lines can quote the row, which must stay out of logs."""
    return f"{type(error).__name__}: {str(error).partition(chr(10))[0]}"


def walk_indexes() -> None:
    """For the rest of the transaction, where queries want a few rows in an index's order.

    PostgreSQL guesses that such filters leave almost nothing, and would read and sort every match.
    """
    if connection.vendor == "postgresql":
        query("SET LOCAL enable_sort = off; SET LOCAL enable_bitmapscan = off")
