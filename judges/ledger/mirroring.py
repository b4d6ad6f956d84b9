"""Keeps a table that only grows as columns in this process's memory. Each read fetches only the rows that are new.

The judge routes must not load NumPy, so the package does not import this module.
"""

import io
import threading
import time
import zlib
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from django.db.models import Max, Model, QuerySet
from numpy.typing import NDArray

from eirel.db.sql import query
from eirel.db.writers import open_writers
from judges.ledger.rewriting import rewrites
from judges.models import Pack

Columns = dict[str, NDArray[Any]]

# About 50 bytes each. The mirrors that were read longest ago go first.
MOST_ROWS = 8_000_000
IDS_AT_A_TIME = 20_000
# A walk by id passes this many rows in the time that a look-up by key finds one.
WALKED_FOR_A_LOOK_UP = 4
SPARE_SHARE = 0.125
SECONDS_FOR_WRITERS = 1


@dataclass(frozen=True, eq=False)
class Rows:
    """In order of id. Never changed: a mirror that finds new rows makes another."""

    columns: Columns
    # The texts that the `name` column numbers: candidates, or labels.
    names: list[str] = field(default_factory=list)
    # Shared by those that differ only by rows at the end.
    lineage: object = field(default_factory=object)

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self.columns[column]

    def __len__(self) -> int:
        return len(self.columns["item"])


class Mirror:
    """The rows of one key, such as a segment. They are read in SQL: the ORM takes four times as long over each."""

    model: ClassVar[type[Model]]
    # What tells a row from another with its id, as in a restored database.
    marks: ClassVar[tuple[str, ...]] = ("at", "item", "item__created_at")
    selected: ClassVar[str]
    # Both take the key, and a range of ids. One walks those ids, and the other goes by the key's index.
    by_id: ClassVar[str]
    by_key: ClassVar[str]
    types: ClassVar[dict[str, Any]]

    def __init__(self, key: Any) -> None:
        self.key, self.lock = key, threading.Lock()
        self._forget()

    @classmethod
    def of(cls, key: Any) -> Self:
        with _lock:
            mirror = _mirrors.pop((cls, key), None) or cls(key)
            held = sum(len(each.rows) for each in _mirrors.values())
            while held > MOST_ROWS:
                held -= len(_mirrors.popitem(last=False)[1].rows)
            _mirrors[cls, key] = mirror
            return mirror

    def read(self) -> Rows:
        with self.lock:
            try:
                return self._catch_up()
            except BaseException:
                self._forget()
                raise

    def pack(self) -> None:
        """Stores each whole stretch of ids that is not packed yet, for processes that have read nothing so far."""
        stamp, last = rewrites(), self._last_id()
        numbers = range(self._packs(stamp).count(), last // IDS_AT_A_TIME)
        if not numbers or not self._outwait_writers():
            return
        for number in numbers:
            page, file = self._page(self.by_id, number * IDS_AT_A_TIME, (number + 1) * IDS_AT_A_TIME), io.BytesIO()
            np.savez(file, allow_pickle=False, **page.columns)
            pack = Pack(mirror=self._name, rewrites=stamp, number=number, names=page.names, columns=file.getvalue())
            Pack.objects.bulk_create([pack], ignore_conflicts=True)

    def keyed(self) -> QuerySet[Any]:
        """About as many rows as `by_key` would look up."""
        raise NotImplementedError

    def encoded(self, column: str, values: Sequence[Any]) -> Sequence[Any]:
        """As numbers that are the same in every process."""
        return values

    def renumbered(self, columns: Columns) -> Columns:
        """Rows on their way in, in whatever terms are this mirror's own."""
        return columns

    def _forget(self) -> None:
        # These have room at their ends, so that a new row copies nothing.
        self._buffers = {name: np.empty(0, dtype) for name, dtype in self.types.items()}
        self._numbers: dict[str, int] = {}
        self.rows = Rows(self._buffers)
        self._state: Any = None
        self._writers: set[str] = set()
        self._last = self._settled = 0

    def _catch_up(self) -> Rows:
        stamp = rewrites()
        if (stamp, self._mark(self._last)) != self._state:
            self._forget()
        last, writers = self._last_id(), open_writers(self.model)
        after = self._settled if self._has_late_rows() else self._last
        if last > after and (pages := list(filter(None, self._pages(stamp, after, last)))):
            self._append(pages, int(np.searchsorted(self.rows["id"], after, "right")))
        if self._writers.isdisjoint(writers):
            self._settled = self._last if writers else last
        self._last, self._writers, self._state = last, writers, (stamp, self._mark(last))
        return self.rows

    def _mark(self, pk: int) -> Any:
        return list(self.model._default_manager.filter(pk=pk).values_list(*self.marks))

    def _last_id(self) -> int:
        return self.model._default_manager.aggregate(last=Max("id"))["last"] or 0

    def _has_late_rows(self) -> bool:
        """On PostgreSQL, a transaction can commit rows below an id that was read while it ran."""
        if self._settled == self._last:
            return False
        ((count,),) = query(f"SELECT COUNT(*) FROM {self.by_id}", [self.key, self._settled, self._last])
        return count != len(self.rows) - np.searchsorted(self.rows["id"], self._settled, "right")

    def _outwait_writers(self) -> bool:
        writers, deadline = open_writers(self.model), time.monotonic() + SECONDS_FOR_WRITERS
        while writers and time.monotonic() < deadline:
            time.sleep(0.02)
            writers &= open_writers(self.model)
        return not writers

    @property
    def _name(self) -> str:
        """It changes with what is read, so that no version takes another's packs for its own."""
        return f"{zlib.crc32(repr((self.selected, self.by_id, self.types, IDS_AT_A_TIME)).encode()):08x} {self.key}"

    def _packs(self, stamp: int) -> QuerySet[Pack]:
        return Pack.objects.filter(mirror=self._name, rewrites=stamp)

    def _pages(self, stamp: int, after: int, last: int) -> Iterator[Rows]:
        while last - after >= IDS_AT_A_TIME and (
            pack := self._packs(stamp).filter(number=after // IDS_AT_A_TIME).first()
        ):
            with np.load(io.BytesIO(pack.columns)) as columns:
                known = np.searchsorted(columns["id"], after, "right")
                yield Rows({name: columns[name][known:] for name in self.types}, pack.names)
            after = (pack.number + 1) * IDS_AT_A_TIME
        few = min(IDS_AT_A_TIME, (last - after) // WALKED_FOR_A_LOOK_UP)
        if few > 100 and self.keyed()[:few].count() < few:
            yield self._page(self.by_key, after, last)
        else:
            for start in range(after, last, IDS_AT_A_TIME):
                yield self._page(self.by_id, start, min(start + IDS_AT_A_TIME, last))

    def _page(self, source: str, after: int, last: int) -> Rows:
        rows = query(f"SELECT {self.selected} FROM {source} ORDER BY 1", [self.key, after, last])
        values: dict[str, Sequence[Any]] = dict.fromkeys(self.types, ())
        values |= zip(self.types, zip(*rows, strict=True), strict=False)
        numbers: dict[str, int] = {}
        values["name"] = [numbers.setdefault(name, len(numbers)) for name in values["name"]]
        columns = {name: np.array(self.encoded(name, values[name]), dtype) for name, dtype in self.types.items()}
        return Rows(columns, list(numbers))

    def _append(self, pages: list[Rows], kept: int) -> None:
        size, is_in_line = kept + sum(map(len, pages)), kept == len(self.rows)
        if not is_in_line or size > len(self._buffers["id"]):
            room = int(size * (1 + SPARE_SHARE))
            self._buffers = {name: np.empty(room, dtype) for name, dtype in self.types.items()}
            for name, buffer in self._buffers.items():
                buffer[:kept] = self.rows[name][:kept]
        while pages:
            page = pages.pop(0)
            numbers = np.array([self._numbers.setdefault(name, len(self._numbers)) for name in page.names])
            for name, column in self.renumbered(page.columns | {"name": numbers[page["name"]]}).items():
                self._buffers[name][kept : kept + len(page)] = column
            kept += len(page)
        columns = {name: buffer[:size] for name, buffer in self._buffers.items()}
        for column in columns.values():
            column.flags.writeable = False
        self.rows = Rows(columns, list(self._numbers), self.rows.lineage if is_in_line else object())


_mirrors: OrderedDict[tuple[type[Mirror], Any], Any] = OrderedDict()
_lock = threading.Lock()
