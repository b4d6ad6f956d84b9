"""A pool's entries and their calls, as arrays."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import QuerySet

from annotation.models import Entry, Pool
from annotation.queue.parts import ENTRY_COLUMNS, Entries, Flags, Ints, name_code
from eirel.values.arrays import positions
from judges.ledger.mirroring import Mirror, Rows
from judges.ledger.mirrors import Calls, case_codes

MOST_KEPT_ENTRIES = 2_000_000


class PoolEntries(Mirror):
    """`draw` and `calls` are as they were when first read, so they tell only whether an item can be shown."""

    model = Entry
    marks = ("pool", "first_at", "item", "item__created_at")
    selected = f'{ENTRY_COLUMNS}, SUBSTR(digest, 1, 15), "case"'
    joined = "annotation_entry entry CROSS JOIN judges_item item WHERE item.id = item_id"
    by_id = f"{joined} AND pool_id + 0 = %s AND entry.id > %s AND entry.id <= %s"
    by_key = f"{joined} AND pool_id = %s AND entry.id + 0 > %s AND entry.id + 0 <= %s"
    types = {
        "id": np.int64,
        "item": np.int64,
        "draw": np.int32,
        "calls": np.int32,
        "first_at": np.int64,
        "name": np.int32,
        "content": np.int64,
        "case": np.int64,
    }

    def keyed(self) -> QuerySet[Entry]:
        return Entry.objects.filter(pool=self.key)

    def encoded(self, column: str, values: Sequence[Any]) -> Sequence[Any]:
        if column == "content":
            return [int(digest, 16) for digest in values]
        return case_codes(values) if column == "case" else values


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
    # In the order of their items.
    entries: Entries
    contents: Ints
    cases: Ints
    call_ids: Ints
    # Each call's position in `entries`.
    callers: Ints
    alike: Twins = field(default_factory=Twins)
    # Equal for those that differ only by entries at the end, and by later calls.
    lineage: tuple[object, ...] = ()

    @classmethod
    def of(cls, rows: Rows, calls: Rows, earlier: "Population | None" = None) -> "Population":
        is_in_order = not (rows["item"][1:] < rows["item"][:-1]).any()
        order: Any = slice(None) if is_in_order else np.argsort(rows["item"], kind="stable")
        *columns, names, contents, cases = (rows[name][order] for name in PoolEntries.types)
        entries = Entries._make([*columns, np.array(list(map(name_code, rows.names)), dtype=np.int64)[names]])
        lineage: tuple[object, ...] = (rows.lineage, calls.lineage, object())
        alike = Twins()
        if earlier and earlier._begins(entries, lineage):
            lineage, alike = earlier.lineage, earlier.alike
        alike = alike.with_more(contents[len(alike.of_entries) :])
        return cls(entries, contents, cases, *_calls_of(entries, calls), alike, lineage)

    def _begins(self, entries: Entries, lineage: tuple[object, ...]) -> bool:
        known = self.entries.id
        return self.lineage[:2] == lineage[:2] and np.array_equal(known, entries.id[: len(known)])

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


def _calls_of(entries: Entries, calls: Rows) -> tuple[Ints, Ints]:
    """The id of each call, and its entry's position. An item that has no call counts as one, with the id 0."""
    ids, callers = calls["id"], positions(entries.item, calls["item"])
    if (callers < 0).any():
        ids, callers = ids[callers >= 0], callers[callers >= 0]
    is_uncalled = np.ones(len(entries.id), dtype=np.bool_)
    is_uncalled[callers] = False
    if len(uncalled := np.flatnonzero(is_uncalled)):
        return np.append(ids, np.zeros_like(uncalled)), np.append(callers, uncalled)
    return ids, callers


_kept: OrderedDict[int, tuple[tuple[Rows, Rows], Population]] = OrderedDict()
_lock = threading.Lock()


def population_of(pool: Pool) -> Population:
    with _lock:
        # Entries first, so that the calls of each are among those read.
        read = PoolEntries.of(pool.id).read(), Calls.of(pool.segment).read()
        made_from, population = _kept.pop(pool.id, (None, None))
        if population is None or made_from != read:
            population = Population.of(*read, population)
        _kept[pool.id] = read, population
        while len(_kept) > 1 and sum(len(each.contents) for _, each in _kept.values()) > MOST_KEPT_ENTRIES:
            _kept.popitem(last=False)
        return population
