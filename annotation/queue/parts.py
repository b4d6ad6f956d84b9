"""The parts of a pool that labels can vouch for, as rules that NumPy applies to many entries at once."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import orjson
from numpy.typing import NDArray

from eirel.values.arrays import positions
from eirel.values.formats import json_text

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

DAY = 86_400_000_000
WEEK = 7 * DAY
# 1970 began on a Thursday, and weeks begin on Mondays.
FIRST_MONDAY = -3 * DAY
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

    Each import is a sample of the items that existed and had been called by the time of its labels, in a week and of
    a candidate that it touches. A label on a later item begins a new cohort, which leaves earlier ones as they were.
    """

    # Where each cohort ends: its newest item, and its latest first call. Both rise.
    last_items: list[int] = field(default_factory=list)
    last_times: list[int] = field(default_factory=list)
    # Times that part cohorts further, since a sample plainly lies on one side of them.
    cuts: list[int] = field(default_factory=list)
    # For each sample: its import, the weeks of cohorts that it touches, and its candidates. All rise.
    imports: list[int] = field(default_factory=list)
    cells: list[list[int]] = field(default_factory=list)
    candidates: list[list[int]] = field(default_factory=list)

    @property
    def cohorts(self) -> int:
        return (len(self.last_items) + 1) * (len(self.cuts) + 1)

    def samples_of(self, imports: Ints) -> Ints:
        return np.minimum(np.searchsorted(self.imports, imports), len(self.imports) - 1)

    def cells_of(self, items: Ints, first_at: Ints) -> Ints:
        """A cell is a week of a cohort. The cohort is its remainder by `cohorts`."""
        arrived = np.maximum(np.searchsorted(self.last_items, items), np.searchsorted(self.last_times, first_at))
        cohort = arrived * (len(self.cuts) + 1) + np.searchsorted(self.cuts, first_at, side="right")
        return week_of(first_at) * self.cohorts + cohort

    def places_of(self, entries: Entries) -> list[Ints]:
        """For each sample, each entry's place in its cells, or -1 if it could not have been drawn."""
        cells = self.cells_of(entries.item, entries.first_at) if self.cells else entries.item
        return [
            np.where(np.isin(entries.candidate, candidates), positions(np.array(touched), cells), -1)
            for touched, candidates in zip(self.cells, self.candidates, strict=True)
        ]

    def holds(self, entries: Entries) -> Flags:
        return np.any([np.full(len(entries.id), False), *(places >= 0 for places in self.places_of(entries))], axis=0)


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
        return held & ~self.outside.holds(entries) if self.outside.cells else held


NOWHERE = Part(start=0, end=0)
