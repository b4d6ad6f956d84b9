"""SQL that runs the same on SQLite and PostgreSQL, for paths where the ORM is too slow."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import lru_cache
from itertools import chain, count, islice, repeat
from typing import Any, TypeVar

import orjson
from django.db import DEFAULT_DB_ALIAS, OperationalError, connection, connections, transaction

from eirel.db.sqlite.base import PatientCursor
from eirel.values.formats import json_text

T = TypeVar("T")
Row = TypeVar("Row", bound=tuple[Any, ...])

ROWS_PER_STATEMENT = 500
DEADLOCK = "40P01"


def chunks(values: Iterable[T], size: int = ROWS_PER_STATEMENT) -> Iterator[list[T]]:
    iterator = iter(values)
    while chunk := list(islice(iterator, size)):
        yield chunk


def named(kind: type[Row], rows: Iterable[Iterable[Any]]) -> Iterator[Row]:
    """Makes named tuples in half the time of their own `_make`, which is written in Python."""
    return map(tuple.__new__, repeat(kind), rows)


def query(sql: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall() if cursor.description else []


def slots(values: Sequence[Any]) -> str:
    return f"({','.join(['%s'] * len(values))})"


def look_up(columns: Sequence[str], source: str, key: str, values: Iterable[Any], ending: str = "") -> list[list[Any]]:
    """Column by column, the rows whose `key` is among `values`. Not for floats, which would lose digits.

    SQLite gives a boolean as 0 or 1, and a time as text.
    """
    found: list[list[Any]] = [[] for _ in columns]
    sql = _look_up_sql(tuple(columns), source, key, ending, connection.vendor)
    with _native_cursor() as cursor:
        for chunk in map(_comparable, chunks(values)):
            if connection.vendor == "sqlite":
                parts: Iterable[Any] = map(orjson.loads, cursor.execute(sql, [json_text(chunk)]).fetchone())
            else:
                parts = zip(*cursor.execute(sql, [chunk]).fetchall(), strict=True)
            for column, part in zip(found, parts, strict=False):
                column += part
    return found


def rows_among(
    columns: Sequence[str], source: str, key: str, values: Iterable[Any], ending: str = ""
) -> Iterator[tuple[Any, ...]]:
    """The same, row by row."""
    return zip(*look_up(columns, source, key, values, ending), strict=True)


@lru_cache(maxsize=64)
def _look_up_sql(columns: tuple[str, ...], source: str, key: str, ending: str, vendor: str) -> str:
    select = f"SELECT {', '.join(columns)} FROM {source} WHERE {key}"
    if vendor != "sqlite":
        return f"{select} = ANY($1) {ending}"
    # Python's driver gives up the interpreter for each cell that it reads, so all of them come in one row.
    names = [f"c{number}" for number in range(len(columns))]
    return (
        f"WITH found ({', '.join(names)}) AS ({select} IN (SELECT value FROM json_each(?)) {ending}) "
        f"SELECT {', '.join(f'json_group_array({name})' for name in names)} FROM found"
    )


def _comparable(values: list[Any]) -> list[Any]:
    """No stored name holds a NUL. PostgreSQL refuses one, and SQLite would cut the name short and match another."""
    return [each for each in values if "\0" not in each] if isinstance(values[0], str) else values


def insert(table: str, columns: str, rows: Iterable[Sequence[Any]], ending: str = "") -> list[tuple[Any, ...]]:
    """`ending` may hold ON CONFLICT and RETURNING clauses."""
    returned: list[tuple[Any, ...]] = []
    for chunk in chunks(rows):
        with _native_cursor() as cursor:
            cursor.execute(*_insertion(table, columns, chunk, ending))
            returned += cursor.fetchall() if cursor.description else []
    return returned


def insert_numbered(table: str, columns: str, rows: Iterable[Sequence[Any]]) -> list[int]:
    """Returns each row's new id."""
    if connection.vendor != "sqlite":
        # Ids rise in the order of the rows, but RETURNING promises no order.
        return sorted(pk for (pk,) in insert(table, columns, rows, "RETURNING id"))
    pks: list[int] = []
    for chunk in chunks(rows):
        with _native_cursor() as cursor:
            # With one writer at a time, a statement's ids have no gaps.
            last = cursor.execute(*_insertion(table, columns, chunk, "")).lastrowid
            pks += range(last - len(chunk) + 1, last + 1)
    return pks


def _insertion(table: str, columns: str, rows: list[Sequence[Any]], ending: str) -> tuple[str, list[Any]]:
    """A column that has one value throughout is bound once, as parsing and binding take much of the time."""
    on_sqlite = connection.vendor == "sqlite"
    # SQLite then keeps no journal for the statement. A failure rolls the transaction back anyway.
    verb = "INSERT OR FAIL" if on_sqlite and connection.in_atomic_block else "INSERT"
    constants, varying, varies = [], [], []
    for column in zip(*rows, strict=True) if len(rows) > 1 else ():
        first = column[0]
        varies.append(first != column[-1] or column.count(first) < len(column))
        if not varies[-1]:
            constants.append(first)
        else:
            # SQLite's driver looks for an adapter for each bool.
            varying.append(map(int, column) if on_sqlite and type(first) is bool and None not in column else column)
    if not varying:
        constants, varies = [*rows[0]], [False] * len(rows[0])
    values = _values(len(rows), tuple(varies), on_sqlite)
    return f"{verb} INTO {table} ({columns}) {values} {ending}", [*constants, *chain(*zip(*varying, strict=True))]


@lru_cache(maxsize=256)
def _values(rows: int, varies: tuple[bool, ...], on_sqlite: bool) -> str:
    """Its parameters are the constants, and then the other columns, row by row."""
    numbers = count(1)
    if on_sqlite:
        selected = ",".join(f"column{next(numbers)}" if each else "?" for each in varies)
        row = f"({','.join('?' * sum(varies)) or 0})"
        # Without a WHERE, SQLite takes ON CONFLICT for the start of a join's condition.
        return f"SELECT {selected} FROM (VALUES {','.join([row] * rows)}) WHERE TRUE"
    shared = [None if each else f"${next(numbers)}" for each in varies]
    return "VALUES " + ",".join(f"({','.join([mark or f'${next(numbers)}' for mark in shared])})" for _ in range(rows))


@contextmanager
def _native_cursor() -> Iterator[Any]:
    """Django's own rewrites each placeholder in Python, which takes a third of a bulk load's time."""
    database: Any = connections[DEFAULT_DB_ALIAS]
    if database.connection is None:
        database.ensure_connection()
    database.validate_no_broken_transaction()
    kind = PatientCursor if database.vendor == "sqlite" else database.Database.RawCursor
    with database.wrap_database_errors, closing(kind(database.connection)) as cursor:
        yield cursor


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
