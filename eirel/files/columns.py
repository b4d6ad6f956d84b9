"""Checks a whole column against one field of a row's model, and notices what its author may not have meant."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache
from operator import itemgetter
from typing import Annotated, Any

from pydantic import TypeAdapter, ValidationError

from eirel.files.cells import FileRow
from eirel.files.lots import ABSENT
from eirel.files.staging import Faults
from eirel.values.problems import describe

# How spreadsheets, R, pandas and SQL write a gap. As text, any of them could be meant.
GAP_MARKS = frozenset({"nan", "NaN", "NaT", "NA", "N/A", "n/a", "#N/A", "<NA>", "null", "NULL", "None", "\\N"})
REWRITTEN_NUMBER = re.compile(r"\d+[.,]0+$|\d[.,]\d+E\+\d+$")
WHOLE_NUMBER = re.compile(r"(\d+)[.,]0+")
MAX_REMEMBERED = 10_000


@cache
def _adapters(shape: type[FileRow], name: str) -> tuple[TypeAdapter[Any], TypeAdapter[list[Any]]]:
    one = _type_of(shape, name)
    return TypeAdapter(one, config=shape.model_config), TypeAdapter(list[one], config=shape.model_config)  # type: ignore[valid-type]


def _type_of(shape: type[FileRow], name: str) -> Any:
    field = shape.model_fields[name]
    return Annotated[field.annotation, *field.metadata] if field.metadata else field.annotation


class Cells:
    """Reads the columns of one file."""

    def __init__(self, faults: Faults) -> None:
        self.faults = faults
        self._remarks: dict[tuple[str, str], tuple[int, str]] = {}
        self._spellings: dict[tuple[str, str], str] = {}

    @property
    def remarks(self) -> list[str]:
        return [f"line {line}: {text}" for line, text in sorted(self._remarks.values(), key=itemgetter(0))]

    def remark(self, line: int, field: str, kind: str, text: str) -> None:
        """Only the first of each kind in a column is kept."""
        self._remarks.setdefault((field, kind), (line, f"{field}: {text}"))

    def read(
        self,
        shape: type[FileRow],
        field: str,
        lines: Sequence[int],
        values: Sequence[Any],
        prepare: Callable[[Any], Any] | None = None,
    ) -> list[Any]:
        """None stands for a blank, and for a fault, which is noted with its line."""
        if set(map(type, values)) == {str}:
            # Most columns repeat a few values, and each is checked only once.
            distinct = list(dict.fromkeys(values))
            if len(distinct) < len(values):
                places = dict(zip(reversed(values), reversed(lines), strict=True))
                before = len(self.faults.found)
                read = self._read(shape, field, [places[value] for value in distinct], distinct, prepare)
                column = list(map(dict(zip(distinct, read, strict=True)).__getitem__, values))
                self._blame_repeats(before, lines, values)
                return column
        return self._read(shape, field, lines, values, prepare)

    def _blame_repeats(self, before: int, lines: Sequence[int], values: Sequence[str]) -> None:
        for first, fault in self.faults.found[before:]:
            bad = values[lines.index(first)]
            for line, value in zip(lines, values, strict=True):
                if value == bad:
                    self.faults.add(line, fault)

    def _read(
        self,
        shape: type[FileRow],
        field: str,
        lines: Sequence[int],
        values: Sequence[Any],
        prepare: Callable[[Any], Any] | None,
    ) -> list[Any]:
        is_text, is_name = field in shape.TEXTS, field in shape.NAMES
        given = []
        for index, value in enumerate(values):
            if type(value) is str:
                if len(value) < 5 and value in GAP_MARKS:
                    if not (is_text or is_name):
                        continue
                    if field != "label":
                        said = f"{value!r} was read as text. Leave a cell empty for no value."
                        self.remark(lines[index], field, "gap", said)
                elif not is_text and (not value or value.isspace()):
                    continue
            elif value is None or value is ABSENT:
                continue
            given.append(index)
        one, many = _adapters(shape, field)
        present = values if len(given) == len(values) else [values[index] for index in given]
        try:
            read = many.validate_python(list(map(prepare, present)) if prepare else present)
        except ValueError:
            read = [self._read_one(one, field, lines[index], values[index], prepare) for index in given]
        if len(given) == len(values):
            return read
        column: list[Any] = [None] * len(values)
        for index, value in zip(given, read, strict=True):
            column[index] = value
        return column

    def _read_one(
        self, adapter: TypeAdapter[Any], field: str, line: int, value: Any, prepare: Callable[[Any], Any] | None
    ) -> Any:
        try:
            return adapter.validate_python(prepare(value) if prepare else value)
        except ValidationError as error:
            reason = describe(error)
            self.faults.add(line, f"{field}{reason[4:]}" if reason.startswith("body:") else f"{field}.{reason}")
        except ValueError as error:
            self.faults.add(line, f"{field}: {error}")
        return None

    def check_names(self, field: str, lines: Sequence[int], names: Sequence[str | None]) -> None:
        """Two spellings of one name would count as two people, judges or segments."""
        for name in dict.fromkeys(names):
            if name is None or len(self._spellings) >= MAX_REMEMBERED:
                continue
            likeness = unicodedata.normalize("NFKC", name).casefold().strip(".")
            if (first := self._spellings.setdefault((field, likeness), name)) != name:
                said = f"{name!r} and {first!r} were read as two different names."
                self.remark(lines[names.index(name)], field, "twin", said)

    def check_ids(self, lines: Sequence[int], written: Sequence[Any]) -> None:
        if (first := written[0] if written else None) and type(first) is str and REWRITTEN_NUMBER.match(first):
            self.remark(lines[0], "item_id", "number", f"{first!r} was kept as written. Did a spreadsheet rewrite it?")


def without_decimals(name: Any) -> Any:
    """A spreadsheet or a data frame turns person 3 into 3.0."""
    return found[1] if isinstance(name, str) and (found := WHOLE_NUMBER.fullmatch(name.strip())) else name
