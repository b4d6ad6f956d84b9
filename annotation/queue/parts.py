"""The parts of a pool that labels can vouch for, as rules that NumPy applies to many entries at once."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import orjson
from numpy.typing import NDArray

from annotation.models import Gold
from eirel.values.formats import json_text
from judges.models import Call

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

DAY = 86_400_000_000
WEEK = 7 * DAY
# 1970 began on a Thursday, and weeks begin on Mondays.
FIRST_MONDAY = -3 * DAY
# A look-up table is quicker than a search, up to this many rows for each value that is wanted.
DENSE = 8
ENTRY_COLUMNS = "entry.id, entry.item_id, COALESCE(entry.draw, -1), entry.calls, entry.first_at, entry.candidate"


def week_of(microseconds: Any) -> Any:
    return (microseconds - FIRST_MONDAY) // WEEK


def start_of(week: int) -> int:
    return week * WEEK + FIRST_MONDAY


def name_code(name: str) -> int:
    return zlib.crc32(name.encode())


class Entries(NamedTuple):
    id: Ints
    item: Ints
    # -1 without content to show.
    draw: Ints
    calls: Ints
    first_at: Ints
    candidate: Ints

    @classmethod
    def of(cls, rows: Sequence[Sequence[Any]]) -> Self:
        """Each row begins with ENTRY_COLUMNS."""
        numbers = np.array([(*row[:5], name_code(row[5])) for row in rows], dtype=np.int64)
        return cls(*numbers.reshape(-1, len(cls._fields)).T.copy())

    def at(self, places: Ints | slice) -> "Entries":
        return Entries(*(column[places] for column in self))


@dataclass(frozen=True)
class Frame:
    """The items that a pool's given labels could have been drawn from.

    Those are the items that existed and had been called by the time of a label, in a week and of a candidate
    that the labels touch. A label on a later item begins a new cohort, which leaves the earlier ones as they were.
    """

    # Where each cohort ends: its newest item, and its latest first call. Both rise.
    last_items: list[int] = field(default_factory=list)
    last_times: list[int] = field(default_factory=list)
    # Each week of a cohort that holds a label, in order.
    cells: list[int] = field(default_factory=list)
    candidates: list[int] = field(default_factory=list)

    @classmethod
    def of(cls, pool_id: int) -> Self:
        given = Gold.objects.filter(pool=pool_id, last_item__isnull=False, voters__gt=0)
        if not (rows := list(given.values_list("last_item", "labelled_at", "item", "first_at"))):
            return cls()
        last_item, labelled_at, item, first_at = np.array(rows, dtype=np.int64).T
        # A label that is older than its own item's first call says nothing of when the others came.
        last_time = np.where(labelled_at >= first_at, labelled_at, first_at[labelled_at < first_at].max(initial=0))
        ends = [(0, np.iinfo(np.int64).min)]
        for newest, latest, pk, at in sorted(np.column_stack([last_item, last_time, item, first_at]).tolist()):
            if pk > ends[-1][0] or at > ends[-1][1]:
                ends.append((newest, max(latest, ends[-1][1])))
        cohorts = cls([newest for newest, _ in ends[1:]], [latest for _, latest in ends[1:]])
        candidates = Call.objects.filter(item__in=given.values("item")).values_list("candidate", flat=True).distinct()
        cells = np.unique(cohorts._cells(item, first_at)).tolist()
        return cls(cohorts.last_items, cohorts.last_times, cells, sorted(map(name_code, candidates or [""])))

    def cohorts_of(self, items: Ints, first_at: Ints) -> Ints:
        return np.maximum(np.searchsorted(self.last_items, items), np.searchsorted(self.last_times, first_at))

    def _cells(self, items: Ints, first_at: Ints) -> Ints:
        return week_of(first_at) * (len(self.last_items) + 1) + self.cohorts_of(items, first_at)

    def cells_of(self, entries: Entries) -> Ints:
        """Each entry's place in `cells`, or -1 outside the frame."""
        if not self.cells:
            return np.full(len(entries.id), -1)
        places = positions(np.array(self.cells), self._cells(entries.item, entries.first_at))
        return np.where(np.isin(entries.candidate, self.candidates), places, -1)


@dataclass(frozen=True)
class Part:
    """What a sweep walks. Left empty, it is the whole pool."""

    # First calls from `start` until just before `end`.
    start: int | None = None
    end: int | None = None
    after_entry: int = 0
    outside: Frame = field(default_factory=Frame)
    # In a sweep that takes one item of each case: the item, its key, and the next key of its case.
    firsts: list[tuple[int, float, float]] = field(default_factory=list)

    @classmethod
    def read(cls, text: str) -> Self:
        fields = orjson.loads(text)
        return cls(**fields | {"outside": Frame(**fields["outside"])})

    @property
    def text(self) -> str:
        return json_text(self)

    def holds(self, entries: Entries) -> Flags:
        held = (entries.draw >= 0) & (entries.id > self.after_entry)
        if self.start is not None:
            held &= entries.first_at >= self.start
        if self.end is not None:
            held &= entries.first_at < self.end
        return held & (self.outside.cells_of(entries) < 0) if self.outside.cells else held


def positions(rising: Ints, wanted: Ints) -> Ints:
    """Where each wanted value is, or -1."""
    if not len(rising):
        return np.full(len(wanted), -1)
    low, span = rising[0], rising[-1] - rising[0] + 1
    if span <= DENSE * len(wanted):
        table = np.full(span + 2, -1)
        table[rising - low + 1] = np.arange(len(rising))
        return table.take(wanted - (low - 1), mode="clip")
    places = np.minimum(np.searchsorted(rising, wanted), len(rising) - 1)
    return np.where(rising[places] == wanted, places, -1)
