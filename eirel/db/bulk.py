"""One transaction for a whole file."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar

from django.db import connection, transaction

from eirel.db.sql import query


class Counters(Protocol):
    def write(self) -> None: ...


C = TypeVar("C", bound=Counters)

# A shorter load changes too little to mislead the planner.
ANALYSE_AFTER_SECONDS = 0.5

_deferred: ContextVar[dict[type, Any] | None] = ContextVar("deferred counters", default=None)


@contextmanager
def counting(kind: type[C]) -> Iterator[C]:
    """Writes the counters after the block, or once at the end of a bulk load.

    On PostgreSQL, a row that one transaction updates again and again gets slower each time.
    """
    if (deferred := _deferred.get()) is not None:
        yield deferred.setdefault(kind, kind())
    else:
        yield (counters := kind())
        counters.write()


@contextmanager
def bulk_load() -> Iterator[None]:
    deferred: dict[type, Counters] = {}
    token = _deferred.set(deferred)
    try:
        with _sqlite_load() if connection.vendor == "sqlite" else _postgresql_load():
            yield
            for counters in deferred.values():
                counters.write()
    finally:
        _deferred.reset(token)


@contextmanager
def _sqlite_load() -> Iterator[None]:
    query("PRAGMA cache_size = -65536")  # 64 MB keeps a large index's pages in memory.
    try:
        with transaction.atomic():
            yield
    finally:
        query("PRAGMA cache_size = -2000")


@contextmanager
def _postgresql_load() -> Iterator[None]:
    started = time.monotonic()
    with transaction.atomic():
        # The planner cannot see how large the tables have grown inside this transaction.
        query("SET LOCAL enable_seqscan = off")
        yield
    if time.monotonic() - started > ANALYSE_AFTER_SECONDS:
        query(f"ANALYZE (SKIP_LOCKED) {', '.join(connection.introspection.django_table_names())}")
