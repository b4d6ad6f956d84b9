"""Checks all of a file against the ledger, and puts its rows aside. It writes nothing to the database."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import Any

from eirel.db.sql import chunks
from eirel.files.columns import Cells
from eirel.files.dates import Dates
from eirel.files.lots import ABSENT, Lot, column_name
from eirel.files.staging import Faults, Report, Shelf, put, scratch_database, unreported
from eirel.values.inputs import MAX_NAME_LENGTH
from eirel.values.problems import Invalid
from judges import ledger
from judges.files.attachments import no_such_item
from judges.files.calls import calls_from
from judges.files.items import FileItem, ItemRow, clash, item_from, item_without_text
from judges.files.mapping import IGNORE, Map, Reading
from judges.files.names import USUAL_NAMES
from judges.files.places import FIRST_NEW_PLACE, PLACES_PER_KEY, Places
from judges.files.raters import Opinions
from judges.files.sources import Source
from judges.ledger import StoredItem
from judges.ledger.records import DEFAULT_SEGMENT, NewItem

# Called with each row's line, its item and its cells in the further columns that the caller takes.
EachItem = Callable[[int, FileItem, dict[str, Any]], None]


class CheckedFile:
    def __init__(self, source: Source, database: sqlite3.Connection, each_item: EachItem | None = None) -> None:
        self.source, self.each_item, self._database = source, each_item, database
        self.faults = Faults()
        self.cells = Cells(self.faults)
        self.reading = Reading({})
        self.items, self.calls = Shelf(database, "items", FileItem), Shelf(database, "calls")
        self.skips = Shelf(database, "skips")
        self.opinions = Opinions(source, self.cells, database)
        self.rows = self.without_text = 0
        self.remarks: list[str] = []
        self._dates = Dates(source.options.dates, self._all_dates)
        self._unmet: dict[str, Map] = {
            each.column: each for each in source.maps if each.column and each.field != IGNORE
        }
        self.find_stored: Callable[[list[str]], dict[str, StoredItem]] = ledger.find_items
        self._filled: set[str] = set()
        self._has_met_text = False
        self._unknown = Faults()
        database.execute("CREATE TABLE new (req_id TEXT PRIMARY KEY, place, segment, is_pair, digest) WITHOUT ROWID")

    @property
    def never_filled(self) -> set[str]:
        """Known only of a tool's output."""
        return self.reading.headings.keys() - self._filled

    def check(self, report: Report) -> None:
        try:
            for lot in self.source.lots():
                self._check_lot(lot)
                self.rows += len(lot.lines)
                report("Checking", self.rows, None)
                if self.faults.is_full:
                    break
        except Invalid as fault:
            self.faults.raise_any(fault.detail)
        if self._unmet and self.rows:
            raise Invalid(f"{next(iter(self._unmet.values()))}: no row has anything there.")
        if self._has_met_text:
            # Most of its ids are known, so the others are more likely slips than items with no text.
            for line, reason in self._unknown.found:
                self.faults.add(line, reason)
        self.opinions.settle(self.reading)
        self.faults.raise_any(*self._advice())
        report("Checking", self.rows, self.rows)
        self.remarks = [*self._general_remarks(), *self.cells.remarks, *self.opinions.remarks]

    def _advice(self) -> Iterator[str]:
        """A fault names a field, which the file may call something else."""
        blamed = {fault.partition(":")[0] for _, fault in self.faults.found} - {each.field for each in self.source.maps}
        for column, use in self.reading.columns:
            if use in blamed and column_name(column) in USUAL_NAMES.get(use, ()):
                yield f"The column {column!r} was read as {use}. If it is something else, add {Map(IGNORE, column)}."

    def _general_remarks(self) -> Iterator[str]:
        yield from dict.fromkeys([*self.remarks, *(self.source.tool.remarks if self.source.tool else ())])
        if not self.rows:
            yield f"{self.source.path.name} holds no rows."
        if self.without_text:
            yield f"{self.without_text:,} of its items are new and have no text: they count, but cannot be shown."

    def _check_lot(self, lot: Lot) -> None:
        self.remarks += [remark for remark in lot.remarks if remark not in self.remarks]
        if not self.rows or lot.headings.keys() - self.reading.headings.keys():
            self._plan(lot)
        for path in list(self._unmet):
            if any(value is not ABSENT for value in lot.at(path)):
                del self._unmet[path]
        if self.source.tool:
            self._filled.update(name for name, cells in lot.columns.items() if any(each is not None for each in cells))
        if lot.lines:
            columns = self._item_columns(lot)
            places = self._place_items(lot, columns) if self.reading.has_text else self._place_ids(lot, columns)
            self.opinions.check(lot, self.reading, columns, places)

    def _plan(self, lot: Lot) -> None:
        """JSON rows may bring new keys at any point."""
        before = self.reading
        self.reading = self.source.plan(lot, before.headings | lot.headings)
        if changed := set(before.sources) - set(self.reading.sources):
            column, name = min(changed)
            raise Invalid(f"line {lot.lines[0]}: the rows change their keys near here. Add {Map(name, column)}.")

    def _all_dates(self) -> Iterator[Any]:
        return (value for lot in self.source.lots() for value in lot.at(self.reading.fields.get("at", "item_at")))

    def _item_columns(self, lot: Lot) -> dict[str, Sequence[Any]]:
        options, columns = self.source.options, dict[str, Sequence[Any]]()
        for name, path in self.reading.fields.items():
            if name in ItemRow.model_fields:
                prepare = self._dates.read if name in {"at", "item_at"} else None
                columns[name] = self.cells.read(ItemRow, name, lot.lines, lot.at(path), prepare)
        for name in columns.keys() & {"segment", "candidate"}:
            self.cells.check_names(name, lot.lines, columns[name])
        if "item_id" in columns:
            self.cells.check_ids(lot.lines, lot.at(self.reading.fields["item_id"]))
            columns["item_id"] = self._prefixed(lot.lines, columns["item_id"]) if options.prefix else columns["item_id"]
        if options.segment:
            columns["segment"] = [options.segment] * len(lot.lines)
        if Map("question", "") in self.source.maps:
            columns["question"] = [""] * len(lot.lines)
        return columns

    def _prefixed(self, lines: Sequence[int], ids: Sequence[str | None]) -> list[str | None]:
        prefixed = [each and self.source.options.prefix + each for each in ids]
        for line, req_id in zip(lines, prefixed, strict=True):
            if req_id and len(req_id) > MAX_NAME_LENGTH:
                self.faults.add(line, f"item_id: with its prefix, it is over {MAX_NAME_LENGTH} characters")
        return prefixed

    def _place_items(self, lot: Lot, columns: dict[str, Sequence[Any]]) -> Places:
        rows = _rows_of(columns)
        extras = {
            name: lot.at(self.reading.fields[name]) for name in self.reading.fields.keys() & self.source.takes.extras
        }
        items: list[FileItem | None] = []
        for index, (line, row) in enumerate(zip(lot.lines, rows, strict=True)):
            try:
                item = None if line in self.faults.lines else item_from(row)
                if item and self.each_item:
                    self.each_item(line, item, {name: cells[index] for name, cells in extras.items()})
            except Invalid as fault:
                item = None
                self.faults.add(line, fault.detail)
            items.append(item)
        known = self._find([item.req_id for item in items if item])
        self._add_items([item for item in items if item], known)
        for line, item in zip(lot.lines, items, strict=True):
            if item and (reason := clash(item, known[item.req_id].segment, known[item.req_id].digest)):
                self.faults.add(line, reason)
        places = Places([item.req_id if item else "" for item in items], known)
        if "skips" in columns and self.source.takes.store_skips:
            listed = zip(places.ids, columns["skips"], strict=True)
            self.skips.add((self.rows, (req_id, vars(skip))) for req_id, skips in listed for skip in skips or ())
        self._add_calls(places, rows, [bool(item and item.is_derived) for item in items])
        return places

    def _place_ids(self, lot: Lot, columns: dict[str, Sequence[Any]]) -> Places:
        """The rows have no text. Their items are known, or are there only to be counted."""
        ids = columns.get("item_id") or [f"{self._stem}-{self.rows + number}" for number, _ in enumerate(lot.lines, 1)]
        known = self._find([req_id for req_id in ids if req_id])
        self._has_met_text = self._has_met_text or any(item.has_content for item in known.values())
        may_add = self.source.takes.everything and bool(self.reading.raters)
        rows = _rows_of(columns) if self.source.takes.items else []
        new: list[FileItem] = []
        if len(known) < len(set(ids)):
            is_pair = may_add and self.opinions.are_on_pairs(lot, self.reading)
            for index, (line, req_id) in enumerate(zip(lot.lines, ids, strict=True)):
                if req_id in known:
                    continue
                if not req_id or not may_add:
                    self.faults.add(line, no_such_item(req_id) if req_id else "item_id: is required")
                    continue
                row = rows[index] if rows else {}
                new.append(item_without_text(req_id, row.get("segment"), is_pair, row.get("case"), row.get("at")))
                if not self._unknown.is_full:
                    self._unknown.add(line, no_such_item(req_id))
            self.without_text += self._add_items(new, known)
        for line, req_id, segment in zip(lot.lines, ids, columns.get("segment", ()), strict=False):
            if segment and req_id in known and known[req_id].segment != segment:
                belongs = f"item {req_id!r} belongs to the segment {known[req_id].segment!r}, and not to {segment!r}"
                self.faults.add(line, f"{belongs}. Give the --prefix that its items were imported with.")
        places = Places([req_id if req_id in known else "" for req_id in ids], known)
        if self.source.takes.items:
            # A label or a verdict adds no call to a known item.
            makes_calls = "candidate" in columns
            called = [
                each if each and (makes_calls or known[each].pk >= FIRST_NEW_PLACE) else "" for each in places.ids
            ]
            self._add_calls(Places(called, known), rows or [{}] * len(ids), repeat(False))
        return places

    @cached_property
    def _stem(self) -> str:
        """Rows with neither id nor text go by their file's digest and their number."""
        with self.source.path.open("rb") as file:
            return self.source.options.prefix[:150] + hashlib.file_digest(file, "sha256").hexdigest()[:10]

    def _find(self, req_ids: list[str]) -> dict[str, StoredItem]:
        known = self.find_stored(req_ids)
        for ids in chunks(set(req_ids) - known.keys()) if self.items.total else ():
            found = self._database.execute(f"SELECT * FROM new WHERE req_id IN ({','.join('?' * len(ids))})", ids)
            known |= {row[0]: StoredItem(row[1], row[2], bool(row[3]), False, row[4]) for row in found}
        return known

    def _add_items(self, items: list[FileItem], known: dict[str, StoredItem]) -> int:
        new: list[tuple[Any, ...]] = []
        rows = []
        for item in items:
            if item.req_id not in known:
                place, segment = FIRST_NEW_PLACE + self.items.total + len(new), item.segment or DEFAULT_SEGMENT
                known[item.req_id] = StoredItem(place, segment, item.is_pair, False, item.digest)
                rows.append((item.req_id, place, segment, int(item.is_pair), item.digest))
                new.append(tuple(item))
        put(self._database, "new", rows)
        self.items.add(zip(repeat(self.rows), new))
        return len(new)

    def _add_calls(self, places: Places, rows: list[dict[str, Any]], are_derived: Any) -> None:
        """Rows that repeat an id are one call, but a log with no ids has a row for each call."""
        is_long = self.reading.is_long
        self.calls.add(
            (place // PLACES_PER_KEY, (place, tuple(call)))
            for req_id, row, is_derived in zip(places.ids, rows, are_derived, strict=False)
            if req_id and (place := places.known[req_id].pk)
            for call in calls_from(req_id, row, is_its_own=is_derived and not is_long, is_dated=not is_long)
        )


def _rows_of(columns: dict[str, Sequence[Any]]) -> list[dict[str, Any]]:
    return list(map(dict, map(zip, repeat(list(columns)), zip(*columns.values(), strict=True))))


@contextmanager
def checked_file(source: Source, report: Report, each_item: EachItem | None = None) -> Iterator[CheckedFile]:
    with naming(source.path), scratch_database() as database:
        checked = CheckedFile(source, database, each_item)
        checked.check(report)
        yield checked


def read_items(source: Source, take: Callable[[NewItem], None]) -> None:
    """For a caller that will store none of them, so they may differ from the ledger's. `take` may raise Invalid."""
    with naming(source.path), scratch_database() as database:
        checked = CheckedFile(source, database, lambda _, item, __: take(item.as_new()))
        checked.find_stored = lambda _: {}
        checked.check(unreported)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    try:
        yield
    except Invalid as fault:
        raise Invalid(f"{path.name} was refused, and nothing was stored.\n{fault.detail}") from None
