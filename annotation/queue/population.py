"""A pool's entries and their calls, as arrays. A process keeps them, and reads only what has been added."""

import threading
import time
from collections import OrderedDict
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import blake2b

import numpy as np

from annotation.models import Entry
from annotation.queue.parts import ENTRY_COLUMNS, Entries, Flags, Ints, positions
from annotation.queue.sweeps import HORIZON
from eirel.db.sql import chunks, query, slots
from judges import ledger

MOST_KEPT_ENTRIES = 2_000_000
# On PostgreSQL a slow transaction can add rows below ids that were already read. This bounds how long they are missed.
KEPT_SECONDS = 900
# Reading so few again costs nothing, and is always exact.
FEWEST_KEPT = 5000


def case_code(case: str) -> int:
    return int.from_bytes(blake2b(case.encode(), digest_size=7).digest())


def _nothing() -> Ints:
    return np.zeros(0, dtype=np.int64)


@dataclass(frozen=True, eq=False)
class Twins:
    # Each distinct content in order, and the position of its first entry.
    contents: Ints = field(default_factory=_nothing)
    firsts: Ints = field(default_factory=_nothing)
    # For each entry, the position of the first that has the same content.
    of_entries: Ints = field(default_factory=_nothing)

    def with_more(self, contents: Ints) -> "Twins":
        distinct, firsts, inverse = np.unique(contents, return_index=True, return_inverse=True)
        known = positions(self.contents, distinct)
        firsts, is_new = firsts + len(self.of_entries), known < 0
        firsts[~is_new] = self.firsts[known[~is_new]]
        gaps = np.searchsorted(self.contents, distinct[is_new])
        return Twins(
            np.insert(self.contents, gaps, distinct[is_new]),
            np.insert(self.firsts, gaps, firsts[is_new]),
            np.concatenate([self.of_entries, firsts[inverse]]),
        )


@dataclass(frozen=True, eq=False)
class Population:
    # In the order of their items. `draw` and `calls` are as they were when first read.
    entries: Entries = field(default_factory=lambda: Entries.of([]))
    contents: Ints = field(default_factory=_nothing)
    cases: Ints = field(default_factory=_nothing)
    call_ids: Ints = field(default_factory=_nothing)
    # Each call's position in `entries`.
    callers: Ints = field(default_factory=_nothing)
    alike: Twins = field(default_factory=Twins)
    last_entry: int = 0
    last_call: int = 0
    rewrites: int = 0
    read_at: float = field(default_factory=time.monotonic)
    # Shared by those that differ only by entries at the end, and by later calls.
    lineage: object = field(default_factory=object)

    def places(self, items: Ints) -> Ints:
        """Each item's position in `entries`, or -1."""
        return positions(self.entries.item, np.asarray(items, dtype=np.int64))

    @cached_property
    def calls(self) -> Ints:
        return np.bincount(self.callers, minlength=len(self.contents))

    @property
    def twins(self) -> Ints:
        return self.alike.of_entries

    def only(self, chosen: Flags) -> "Population":
        """These entries and their calls, without their twins."""
        places, calls = np.flatnonzero(chosen), chosen[self.callers]
        callers = np.searchsorted(places, self.callers[calls])
        return Population(
            self.entries.at(places), self.contents[places], self.cases[places], self.call_ids[calls], callers
        )

    def grown(self, pool_id: int) -> "Population":
        ((last_entry, last_call),) = query(f"SELECT {HORIZON}")
        tables, calls = [], self._later_calls(pool_id, last_call)
        for ids in chunks(_new_ids(pool_id, self.last_entry, last_entry)):
            table, theirs = _read(ids, last_call)
            tables.append(table)
            calls.append(theirs)
        call_ids, called = np.concatenate(calls).T
        if not len(call_ids):
            return self
        grown = self._with_entries(tables) if tables else self
        places = grown.places(called)
        return replace(
            grown,
            call_ids=np.concatenate([grown.call_ids, call_ids[places >= 0]]),
            callers=np.concatenate([grown.callers, places[places >= 0]]),
            last_entry=last_entry,
            last_call=last_call,
        )

    def _with_entries(self, tables: list[list[Ints]]) -> "Population":
        columns = [
            np.concatenate(parts) for parts in zip([*self.entries, self.contents, self.cases], *tables, strict=True)
        ]
        kept, items = self, columns[1]
        if (items[1:] < items[:-1]).any():
            order = np.argsort(items, kind="stable")
            columns = [column[order] for column in columns]
            callers = positions(columns[1], self.entries.item)[self.callers]
            kept = replace(self, callers=callers, alike=Twins(), lineage=object())
        *entries, contents, cases = columns
        alike = kept.alike.with_more(contents[len(kept.twins) :])
        return replace(kept, entries=Entries(*entries), contents=contents, cases=cases, alike=alike)

    def _later_calls(self, pool_id: int, last_call: int) -> list[Ints]:
        rows = self.last_entry and query(
            "SELECT made.id, made.item_id FROM judges_call made CROSS JOIN annotation_entry entry WHERE made.id > %s "
            "AND made.id <= %s AND entry.item_id = made.item_id AND pool_id = %s AND entry.id <= %s",
            [self.last_call, last_call, pool_id, self.last_entry],
        )
        return [np.array(rows or [], dtype=np.int64).reshape(-1, 2)]

    def still_stands(self, pool_id: int, rewrites: int) -> bool:
        if self.rewrites != rewrites or time.monotonic() - self.read_at > KEPT_SECONDS:
            return False
        # A restored backup, or a transaction that was rolled back, hands out the same ids again.
        newest = int(self.entries.id.argmax())
        pk, item, _, _, first_at, _ = (int(column[newest]) for column in self.entries)
        return Entry.objects.filter(pk=pk, pool=pool_id, item=item, first_at=first_at).exists()


def _new_ids(pool_id: int, after: int, until: int) -> list[int]:
    # A first read goes by the pool's index. After that, the sum keeps the database on the short range of ids.
    sql = "SELECT id FROM annotation_entry WHERE " + (
        "pool_id + 0 = %s AND id > %s AND id <= %s" if after else "pool_id = %s AND id + 0 > %s AND id + 0 <= %s"
    )
    return sorted(pk for (pk,) in query(sql, [pool_id, after, until]))


def _read(ids: list[int], last_call: int) -> tuple[list[Ints], Ints]:
    """The columns of these entries, and their calls. An item that has no call counts as one, with the id 0."""
    rows = query(
        f'SELECT {ENTRY_COLUMNS}, digest, "case" FROM annotation_entry entry CROSS JOIN judges_item item '
        f"WHERE entry.id IN {slots(ids)} AND item.id = item_id",
        ids,
    )
    calls = query(
        "SELECT COALESCE(made.id, 0), entry.item_id FROM annotation_entry entry "
        f"LEFT JOIN judges_call made ON made.item_id = entry.item_id AND made.id <= %s WHERE entry.id IN {slots(ids)}",
        [last_call, *ids],
    )
    codes = np.array([(int(row[6][:15], 16), case_code(row[7])) for row in rows], dtype=np.int64).reshape(-1, 2)
    return [*Entries.of(rows), *codes.T], np.array(calls, dtype=np.int64).reshape(-1, 2)


_kept: OrderedDict[int, Population] = OrderedDict()
_lock = threading.Lock()


def population_of(pool_id: int) -> Population:
    with _lock:
        known, rewrites = _kept.pop(pool_id, None), ledger.rewrites()
        if known is None or not known.still_stands(pool_id, rewrites):
            known = Population(rewrites=rewrites)
        population = known.grown(pool_id)
        if len(population.contents) >= FEWEST_KEPT:
            _kept[pool_id] = population
        while len(_kept) > 1 and sum(len(each.contents) for each in _kept.values()) > MOST_KEPT_ENTRIES:
            _kept.popitem(last=False)
        return population
