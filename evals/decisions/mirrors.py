"""The ledger's calls and verdicts as columns in this process's memory. Each read fetches only the rows that are new."""

import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from django.db import connection
from django.db.models import Q
from numpy.typing import NDArray

from eirel.db.sql import query
from judges import ledger
from judges.models import Item

Columns = dict[str, NDArray[Any]]

# About 50 bytes each. The mirrors that were read longest ago go first.
MOST_ROWS = 8_000_000
IDS_AT_A_TIME = 50_000
# As text, which NumPy reads many times faster than the drivers do. PostgreSQL ends it with its session's zone.
AT = "REPLACE(CAST(at AS TEXT), '+00', '')"
# One rule, for the mirror's SQL and for the ORM.
CALL_LESS = ("import", "batch", "live")
IS_TRAFFIC = f"is_evidence AND NOT swapped AND (call_id IS NOT NULL OR purpose IN {CALL_LESS})"
ON_TRAFFIC = Q(is_evidence=True, swapped=False) & (Q(call__isnull=False) | Q(purpose__in=CALL_LESS))


@dataclass(frozen=True, eq=False)
class Rows:
    """In order of id. Never changed: a mirror that finds new rows makes another."""

    columns: Columns
    # The texts that the `name` column numbers: candidates, or labels.
    names: list[str] = field(default_factory=list)

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self.columns[column]


class Mirror:
    table: ClassVar[str]
    selected: ClassVar[str]
    # Takes the key, and a range of ids.
    source: ClassVar[str]
    types: ClassVar[dict[str, Any]]

    def __init__(self, key: str) -> None:
        self.key, self.lock = key, threading.Lock()
        self._forget()

    def _forget(self) -> None:
        self.rows = Rows({name: np.empty(0, dtype) for name, dtype in self.types.items()})
        self.numbers: dict[str, int] = {}
        # The hashes in order, and the number of each.
        self.cases = np.empty(0, np.int64), np.empty(0, np.int64)
        self.state: Any = None
        self.last = self.settled = self.next_transaction = 0

    def read(self) -> Rows:
        with self.lock:
            state = (ledger.rewrites(), self._mark(self.last))
            if state != self.state:
                self._forget()
            oldest_running, last, next_transaction = self._horizon()
            # On PostgreSQL, a transaction can commit rows below an id that was read while it ran.
            after = self.settled if self._has_late_rows() else self.last
            if last > after:
                self._fetch(after, last)
            if oldest_running >= self.next_transaction:
                self.settled = self.last
            self.last, self.next_transaction = last, next_transaction
            if oldest_running >= next_transaction:
                self.settled = last
            self.state = (state[0], self._mark(last))
            return self.rows

    def _mark(self, pk: int) -> Any:
        """Tells the row that was read last from another with its id, as in a restored database."""
        joined = f"{self.table} mine JOIN judges_item item ON item.id = mine.item_id"
        return query(f"SELECT mine.at, item.id, item.created_at FROM {joined} WHERE mine.id = %s", [pk])

    def _horizon(self) -> tuple[int, int, int]:
        last = f"(SELECT COALESCE(MAX(id), 0) FROM {self.table})"
        if connection.vendor != "postgresql":
            return 0, query(f"SELECT {last}")[0][0], 0
        # A snapshot's end is only the latest transaction that has finished. Its age counts those begun since.
        (row,) = query(
            f"SELECT pg_snapshot_xmin(now)::text::bigint, {last}, "
            "pg_snapshot_xmax(now)::text::bigint + age(pg_snapshot_xmax(now)::xid) FROM pg_current_snapshot() now"
        )
        return row

    def _has_late_rows(self) -> bool:
        if self.settled == self.last:
            return False
        ((count,),) = query(f"SELECT COUNT(*) FROM {self.source}", [self.key, self.settled, self.last])
        return count != len(self.rows["id"]) - np.searchsorted(self.rows["id"], self.settled, "right")

    def _fetch(self, after: int, last: int) -> None:
        kept = np.searchsorted(self.rows["id"], after, "right")
        if new := list(self._pages(after, last)):
            parts = [{name: column[:kept] for name, column in self.rows.columns.items()}, *new]
            columns = {name: np.concatenate([part[name] for part in parts]) for name in self.types}
            self.rows = Rows(columns, list(self.numbers))

    def _pages(self, after: int, last: int) -> Iterator[Columns]:
        source, step = self._plan(last - after)
        for start in range(after, last, step):
            span = [start, min(start + step, last)]
            if rows := query(f"SELECT {self.selected} FROM {source} ORDER BY 1", [self.key, *span]):
                values = dict(zip(self.types, zip(*rows, strict=True), strict=True))
                yield {name: np.array(self._stored(name, values[name]), self.types[name]) for name in values}

    def _plan(self, ids: int) -> tuple[str, int]:
        """Where to read this many ids from, and how many at a time."""
        return self.source, IDS_AT_A_TIME

    def _stored(self, column: str, values: Sequence[Any]) -> Sequence[Any]:
        if column == "name":
            return [self.numbers.setdefault(name, len(self.numbers)) for name in values]
        return self._case_numbers(values) if column == "case" else values

    def _case_numbers(self, cases: Sequence[str]) -> Any:
        """There may be one for each call, and they are only told apart, so their names are not kept."""
        hashes, inverse = np.unique(np.fromiter(map(hash, cases), np.int64), return_inverse=True)
        known, numbers = self.cases
        new = hashes[known.searchsorted(hashes) == known.searchsorted(hashes, "right")]
        if len(new):
            places = known.searchsorted(new)
            self.cases = np.insert(known, places, new), np.insert(numbers, places, len(known) + np.arange(len(new)))
        return self.cases[1][self.cases[0].searchsorted(hashes)][inverse]


class Calls(Mirror):
    """Those of one segment."""

    table = "judges_call"
    selected = f'mine.id, item_id, {AT}, candidate, mine."case"'
    joined = "judges_item item JOIN judges_call mine ON item.id = mine.item_id"
    # An expression hides its column's index from the planner, which leaves it the other one.
    source = f"{joined} WHERE segment || '' = %s AND mine.id > %s AND mine.id <= %s"
    by_segment = f"{joined} WHERE segment = %s AND mine.id + 0 > %s AND mine.id + 0 <= %s"
    types = {"id": np.int64, "item": np.int64, "at": "datetime64[us]", "name": np.int32, "case": np.int64}

    def _plan(self, ids: int) -> tuple[str, int]:
        if ids > IDS_AT_A_TIME > Item.objects.filter(segment=self.key)[:IDS_AT_A_TIME].count():
            return self.by_segment, ids
        return super()._plan(ids)


class Verdicts(Mirror):
    """Those that one subject gave on traffic."""

    table = "judges_verdict"
    selected = f"id, item_id, {AT}, label, COALESCE(call_id, 0), confidence"
    source = f"judges_verdict WHERE subject_id = %s AND id > %s AND id <= %s AND {IS_TRAFFIC}"
    types = {
        "id": np.int64,
        "item": np.int64,
        "at": "datetime64[us]",
        "name": np.int32,
        "call": np.int64,
        "confidence": np.float32,
    }


_mirrors: OrderedDict[tuple[type[Mirror], str], Mirror] = OrderedDict()
_lock = threading.Lock()


def calls_in(segment: str) -> Rows:
    return _mirror(Calls, segment).read()


def verdicts_of(subject_id: str) -> Rows:
    return _mirror(Verdicts, subject_id).read()


def _mirror(kind: type[Mirror], key: str) -> Mirror:
    with _lock:
        mirror = _mirrors.pop((kind, key), None) or kind(key)
        held = sum(len(each.rows["id"]) for each in _mirrors.values())
        while held > MOST_ROWS:
            held -= len(_mirrors.popitem(last=False)[1].rows["id"])
        _mirrors[kind, key] = mirror
        return mirror
