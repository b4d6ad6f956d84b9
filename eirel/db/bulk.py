"""Long writes, which take one transaction unless somebody else needs to write."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar

from django.db import connection, transaction

from eirel.db.sql import query


class Counters(Protocol):
    def write(self) -> None: ...


C = TypeVar("C", bound=Counters)

# A shorter load changes too little to mislead the planner.
ANALYSE_AFTER_SECONDS = 0.5
# Each commit writes again all the index pages that were touched, so much shorter turns would get little done.
TURN_SECONDS = 0.4
BLOCKS_OTHERS = "SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid)) LIMIT 1"

_deferred: ContextVar[dict[type, Any] | None] = ContextVar("deferred counters", default=None)


@contextmanager
def counting(kind: type[C]) -> Iterator[C]:
    """Writes the counters after the block, or in a bulk load, once for each transaction.

    On PostgreSQL, a row that one transaction updates again and again gets slower each time.
    """
    if (deferred := _deferred.get()) is not None:
        yield deferred.get(kind) or deferred.setdefault(kind, kind())
    else:
        yield (counters := kind())
        counters.write()


class BulkLoad:
    def __init__(self) -> None:
        # Runs just before each commit that gives way, and again just after it.
        self.at_each_turn: Callable[[], None] = lambda: None
        self.has_committed = False
        self.deferred: dict[type, Counters] = {}
        self.transaction = ExitStack()
        self._turn_began = 0.0

    def begin(self) -> None:
        self.transaction.enter_context(transaction.atomic())
        if connection.vendor == "postgresql":
            # The planner cannot see how large the tables have grown inside this transaction.
            query("SET LOCAL enable_seqscan = off")
        self._turn_began = time.monotonic()

    def write_counters(self) -> None:
        while self.deferred:
            self.deferred.pop(next(iter(self.deferred))).write()

    def give_way(self) -> None:
        """If another writer is waiting, commits what is done and queues behind it."""
        if time.monotonic() - self._turn_began >= TURN_SECONDS and _blocks_others():
            self.write_counters()
            self.at_each_turn()
            self.has_committed = True
            self.transaction.close()
            self.begin()
            self.at_each_turn()


def _blocks_others() -> bool:
    return connection.connection.line.has_waiter() if connection.vendor == "sqlite" else bool(query(BLOCKS_OTHERS))


@contextmanager
def bulk_load() -> Iterator[BulkLoad]:
    """A failure rolls back only as far as the last `give_way`. See `has_committed`."""
    load, started = BulkLoad(), time.monotonic()
    with ExitStack() as afterwards:
        afterwards.callback(_deferred.reset, _deferred.set(load.deferred))
        if connection.vendor == "sqlite":
            query("PRAGMA cache_size = -65536")  # 64 MB keeps a large index's pages in memory.
            afterwards.callback(query, "PRAGMA cache_size = -2000")
        with load.transaction:
            load.begin()
            yield load
            load.write_counters()
    if connection.vendor == "postgresql" and time.monotonic() - started > ANALYSE_AFTER_SECONDS:
        query(f"ANALYZE (SKIP_LOCKED) {', '.join(connection.introspection.django_table_names())}")
