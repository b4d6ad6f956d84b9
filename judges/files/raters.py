"""Checks a file's labels and verdicts, and puts them aside item by item."""

import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import compress, repeat
from operator import itemgetter
from typing import Any

from eirel.files.columns import GAP_MARKS, Cells, without_decimals
from eirel.files.lots import ABSENT, Lot
from eirel.files.staging import Shelf
from eirel.values.formats import counted
from eirel.values.problems import Invalid
from judges.definitions.declarations import all_scales
from judges.definitions.scales import SKIPPED
from judges.definitions.sides import plain_side
from judges.files.mapping import IGNORE, Map, Rater, Reading
from judges.files.metrics import Declarations, MetricRow, metric_name
from judges.files.opinions import UNNAMED, OpinionKind
from judges.files.places import PLACES_PER_KEY, Places, PlaceSet
from judges.files.sources import Source
from judges.files.verdicts import LABEL_IS_REQUIRED, check_word


class Opinions:
    def __init__(self, source: Source, cells: Cells, database: sqlite3.Connection) -> None:
        self.source, self.cells, self.faults = source, cells, cells.faults
        self.declarations = Declarations(source.options.scale, may_name=source.takes.everything)
        self.shelves = {kind.noun: Shelf(database, f"{kind.noun}s", kind.row) for kind in source.takes.kinds}
        # How many of the labels are skips.
        self.skips = 0
        self.remarks: list[str] = []
        self._names: dict[str, dict[str, str]] = {noun: {} for noun in self.shelves}
        self._places = {noun: PlaceSet() for noun in self.shelves}
        self._blanks: Counter[str] = Counter()
        self._on_pairs: bool | None = None

    def check(self, lot: Lot, reading: Reading, item_columns: dict[str, Sequence[Any]], places: Places) -> None:
        if not reading.raters:
            return
        ignored = _digests(lot, [] if self.source.tool else reading.ignored)
        pks = [places.known[req_id].pk if req_id else 0 for req_id in places.ids]
        for rater in reading.raters:
            columns = self._columns(lot, reading, rater, item_columns) | {"item_id": places.ids}
            is_given = self._given(lot, reading, rater, columns)
            filled = [
                [default if value is None else value for value in columns[name]]
                if name in columns and not field.is_required() and (default := field.default) is not None
                else columns.get(name, repeat(field.default))
                for name, field in rater.kind.shape.model_fields.items()
            ]
            self._shelve(
                rater, list(compress(zip(lot.lines, pks, ignored, *filled, strict=False), is_given)), columns, places
            )

    def are_on_pairs(self, lot: Lot, reading: Reading) -> bool:
        """For items with no text, only the metric or the first labels can tell."""
        if self._on_pairs is None:
            scale = all_scales().get(self._metrics(lot, reading, reading.raters[0])[0])
            words = {str(value) for rater in reading.raters for value in lot.at(rater.column) if value} - GAP_MARKS
            sides = {plain_side(word[:200]) for word in words if word.strip()}
            self._on_pairs = scale.for_pairs if scale else bool(sides & {"A", "B"}) and None not in sides
        return self._on_pairs

    def _metrics(self, lot: Lot, reading: Reading, rater: Rater) -> list[str]:
        usual = rater.metric or metric_name(self.source.options.metric or "")
        if rater.metric or "metric" not in reading.fields or (rater.name and self.source.tool):
            return [usual] * len(lot.lines)
        named = self.cells.read(rater.kind.shape, "metric", lot.lines, lot.at(reading.fields["metric"]))
        names = {name: metric_name(name) if name else usual for name in set(named)}
        return list(map(names.__getitem__, named))

    def _columns(
        self, lot: Lot, reading: Reading, rater: Rater, item_columns: dict[str, Sequence[Any]]
    ) -> dict[str, Sequence[Any]]:
        kind, shape = rater.kind, rater.kind.shape
        own = shape.model_fields.keys() - {"item_id", "at", "metric"}
        paths = {} if rater.name else {name: path for name, path in reading.fields.items() if name in own}
        paths |= {"label": rater.column} | ({"confidence": rater.confidence} if rater.confidence else {})
        columns: dict[str, Sequence[Any]] = {
            name: self.cells.read(
                shape, name, lot.lines, lot.at(path), without_decimals if name == "annotator" else None
            )
            for name, path in paths.items()
        }
        columns["metric"] = metrics = self._metrics(lot, reading, rater)
        if rater.name:
            columns[kind.who] = [rater.name] * len(lot.lines)
        if kind.who in columns:
            columns[kind.who] = self._stored_names(kind, lot.lines, columns[kind.who])
        # On a row of its own, a time is the label's or verdict's. On an item's row, it is the call's.
        if "at" in item_columns and not rater.name and (reading.is_long or not reading.has_text):
            columns["at"] = item_columns["at"]
        if "run" in item_columns and "call_run" in own:
            columns |= {
                f"call_{name}": item_columns[name] for name in ("run", "at", "candidate") if name in item_columns
            }
        if rater.scale:
            self.declarations.state(rater.metric, "metric_scale", rater.scale)
        for name in reading.fields.keys() & MetricRow.model_fields.keys():
            stated = self.cells.read(MetricRow, name, lot.lines, lot.at(reading.fields[name]))
            for metric, value in dict(reversed(list(compress(zip(metrics, stated, strict=True), stated)))).items():
                self.declarations.state(metric, name, value)
        return columns

    def _stored_names(self, kind: OpinionKind, lines: Sequence[int], written: Sequence[str | None]) -> list[str | None]:
        self.cells.check_names(kind.who, lines, written)
        names = self._names[kind.noun]
        for name in filter(None, set(written) - names.keys()):
            try:
                names[name] = kind.name_of(name)
            except Invalid as fault:
                self.faults.add(lines[written.index(name)], fault.detail)
                names[name] = name
        return list(map(names.get, written))  # type: ignore[arg-type]

    def _given(self, lot: Lot, reading: Reading, rater: Rater, columns: dict[str, Sequence[Any]]) -> list[bool]:
        """Which rows say something. It also blanks the marks that stand for no label."""
        labels, noun = columns["label"], rater.kind.noun
        if not GAP_MARKS.isdisjoint(labels):
            is_gap = self.declarations.is_gap
            labels = [None if is_gap(*each) else each[1] for each in zip(columns["metric"], labels, strict=True)]
            columns["label"] = labels
        if noun == "label" or (rater.name and not rater.scale):
            is_given = [label is not None for label in labels]
            self._blanks[noun] += 0 if self.source.tool else is_given.count(False)
        else:
            # A judge that is named beside no label has abstained.
            is_given = [judge is not None for judge in columns["judge"]]
            may_be_empty = len(reading.raters) > 1 or self.source.tool
            cells = lot.at(rater.column)
            for index in range(len(cells)) if False in is_given or ABSENT in cells else ():
                if is_given[index] and cells[index] is ABSENT and not rater.name:
                    self.faults.add(lot.lines[index], LABEL_IS_REQUIRED)
                elif not is_given[index] and (labels[index] or not may_be_empty):
                    self.faults.add(lot.lines[index], "judge: is required")
        if self.faults.lines or "" in columns["item_id"]:
            rows = zip(is_given, lot.lines, columns["item_id"], strict=True)
            return [given and bool(req_id) and line not in self.faults.lines for given, line, req_id in rows]
        return is_given

    def _shelve(self, rater: Rater, rows: list[tuple[Any, ...]], columns: dict[str, Any], places: Places) -> None:
        kind = rater.kind
        line, req_id, metric, label = (
            itemgetter(kind.row._fields.index(name)) for name in ("line", "item_id", "metric", "label")
        )
        items = list(map(places.known.__getitem__, map(req_id, rows)))
        said = list(zip(map(metric, rows), [item.is_pair for item in items], map(label, rows), strict=True))
        first_lines = dict(zip(reversed(said), map(line, reversed(rows)), strict=True))
        for key in dict.fromkeys(said):
            if key[2] == SKIPPED and kind.noun == "label":
                self.skips += said.count(key)
                continue
            self.declarations.note(*key, first_lines[key])
            if kind.noun == "verdict":
                self._try(first_lines[key], check_word, key[2])
        if kind.checked & columns.keys():
            for row, item in zip(map(kind.row._make, rows), items, strict=True):
                self._try(row.line, kind.check, row, item.is_pair)
        pks = [item.pk for item in items]
        self._places[kind.noun].update(pks)
        self.shelves[kind.noun].add(zip([pk // PLACES_PER_KEY for pk in pks], rows, strict=True))

    def _try(self, line: int, check: Any, *arguments: Any) -> None:
        try:
            check(*arguments)
        except Invalid as fault:
            self.faults.add(line, fault.detail)

    def settle(self, reading: Reading) -> None:
        """The checks that need every row."""
        self.declarations.settle(self.faults.add)
        if len(self._names) == 2 and (both := self._names["label"].keys() & self._names["verdict"].keys()):
            self.faults.raise_any(f"{min(both)!r} is both a person and a judge, and would be measured against itself.")
        for noun, count in self._blanks.items():
            self.remarks += [f"{counted(count, 'cell')} had no {noun}: blank, NA or the like."] * bool(count)
        for kind in self.source.takes.kinds if not self.faults.found else ():
            superseded = [
                later.line for earlier, later in self._repeats(kind) if self._supersedes(kind, reading, earlier, later)
            ]
            if superseded:
                total = counted(len(superseded), kind.noun)
                self.remarks.append(
                    f"line {min(superseded)}: a later row replaces an earlier one's {kind.noun} ({total} in all)."
                )
        self.remarks += self.declarations.remarks

    def _repeats(self, kind: OpinionKind) -> Iterator[tuple[Any, Any]]:
        """Pairs of rows in which the same person or judge speaks of the same thing."""
        if len(self._places[kind.noun]) == self.shelves[kind.noun].total:
            return
        key_of = itemgetter(*map(kind.row._fields.index, ("item_id", "metric", kind.who, *kind.scope)))
        for rows in self.shelves[kind.noun].groups():
            if len(set(map(key_of, rows))) < len(rows):
                last: dict[Any, Any] = {}
                for row in rows:
                    if (key := key_of(row)) in last:
                        yield last[key], row
                    last[key] = row
            if self.faults.is_full:
                return

    def _supersedes(self, kind: OpinionKind, reading: Reading, earlier: Any, later: Any) -> bool:
        differs = self._label_of(earlier) != self._label_of(later)
        # Beside an item's text, other columns describe the call, so the same label twice loses nothing.
        if earlier.ignored != later.ignored and (differs or not reading.has_text):
            column = self._telling_column(reading, earlier.line, later.line)
            self.faults.add(
                later.line,
                f"it would replace line {earlier.line}'s {kind.noun}, but the ignored column {column!r} tells them "
                f"apart. Say what that is, with {Map(kind.who, column)} or {Map('metric', column)}. If later rows "
                f"are corrections, add {Map(IGNORE, column)}.",
            )
            self.faults.raise_any()
        if differs and not later.at and getattr(later, kind.who) == UNNAMED:
            # It could be a correction or a second person, and a guess would lose somebody's label.
            self.faults.add(later.line, f"item {later.item_id!r} has two labels. Say whose in an annotator column.")
        return differs and not later.at

    def _label_of(self, row: Any) -> Any:
        for is_pair in (False, True):
            with suppress(Invalid, KeyError):
                return self.declarations.read(row.metric, is_pair, row.label)
        return row.label

    def _telling_column(self, reading: Reading, *lines: int) -> str:
        rows = [
            {name: str(lot.at(name)[lot.lines.index(line)] or "") for name in reading.ignored}
            for lot in self.source.lots()
            for line in lines
            if line in lot.lines
        ]
        telling = (name for name in reading.ignored if rows[0][name] != rows[-1][name])
        return reading.headings[next(telling, reading.ignored[0])]


def _digests(lot: Lot, names: list[str]) -> Sequence[int]:
    """For each row, a number that differs if its cells in these columns do."""
    columns = [
        [hash((name, str(value))) if value is not ABSENT else 0 for value in lot.columns[name]]
        for name in names
        if name in lot.columns
    ]
    return list(map(sum, zip(*columns, strict=True))) if columns else [0] * len(lot.lines)
