"""Notices what a file's author may not have meant, so that nothing is misread in silence."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches

from eirel.files.reading import Cell, Row
from eirel.values.inputs import tidy_name
from eirel.values.problems import Invalid

# How spreadsheets, R, pandas and SQL write a gap. As text, any of them could be meant.
GAP_MARKS = frozenset({"nan", "NaN", "NaT", "NA", "N/A", "n/a", "#N/A", "<NA>", "null", "NULL", "None", "\\N"})
REWRITTEN_NUMBER = re.compile(r"\d+[.,]0+$|\d[.,]\d+E\+\d+$")
NAME_COLUMNS = ("segment", "annotator", "judge")
MAX_REMEMBERED = 10_000
MAX_IGNORED_SHOWN = 20


@dataclass(frozen=True)
class Columns:
    known: Collection[str]
    # Those that hold numbers, times or keywords, where a gap mark can only be a gap.
    typed: Collection[str]
    # Optional columns whose loss would change the result, each with other names that people give it.
    mistaken: Mapping[str, Collection[str]]

    def meant_by(self, unknown: str) -> str | None:
        named = [column for column, others in self.mistaken.items() if unknown in others]
        return next(iter(named or get_close_matches(unknown[:100], self.mistaken, 1, 0.85)), None)


class ColumnWatch:
    """Sees each row of one file."""

    def __init__(self, columns: Columns) -> None:
        self.columns = columns
        self._known = frozenset({*columns.known, ""})
        self._ignored: dict[str, str | None] = {}
        self._remarks: dict[tuple[str, str], str] = {}
        self._names: set[tuple[str, str]] = set()
        self._spellings: dict[tuple[str, str], str] = {}

    @property
    def remarks(self) -> list[str]:
        ignored = ", ".join(repr(name[:50]) for name in list(self._ignored)[:MAX_IGNORED_SHOWN])
        return [*([f"Ignored columns: {ignored}."] if ignored else []), *self._remarks.values()]

    def see(self, row: Row) -> None:
        """Blanks the gap marks in typed columns, and refuses a misnamed column."""
        fields = row.fields
        if not self._known.issuperset(fields):
            self._see_unknown_columns(row)
        for column, value in fields.items():
            if type(value) is Cell and len(value) < 5 and value in GAP_MARKS:
                if column in self.columns.typed:
                    fields[column] = None
                elif column in self.columns.known:
                    self._remark(row, column, "gap", f"{value!r} was read as text. Leave a cell empty for no value.")
        for column in NAME_COLUMNS:
            if isinstance(name := fields.get(column), str) and (column, name) not in self._names:
                self._see_name(row, column, name)
        if type(item_id := fields.get("item_id")) is Cell and REWRITTEN_NUMBER.match(item_id):
            self._remark(row, "item_id", "number", f"{item_id!r} was kept as written. Did a spreadsheet rewrite it?")

    def _see_unknown_columns(self, row: Row) -> None:
        for name in row.fields:
            if name not in self._known and name not in self._ignored and len(self._ignored) < MAX_REMEMBERED:
                self._ignored[name] = self.columns.meant_by(name)
            if (meant := self._ignored.get(name)) and meant not in row.fields:
                raise Invalid(
                    f"line {row.line}: the column {name!r} would be ignored. If it is {meant}, rename it so. "
                    "If not, remove it or give it an unrelated name."
                )

    def _see_name(self, row: Row, column: str, written: str) -> None:
        if len(self._names) == MAX_REMEMBERED or len(written) > 200 or column not in self._known:
            return
        self._names.add((column, written))
        name = tidy_name(written)
        first = self._spellings.setdefault((column, unicodedata.normalize("NFKC", name).casefold().strip(".")), name)
        if first != name:
            self._remark(row, column, "twin", f"{name!r} and {first!r} were read as two different names.")

    def _remark(self, row: Row, column: str, kind: str, text: str) -> None:
        self._remarks.setdefault((column, kind), f"line {row.line}: {column}: {text}")
