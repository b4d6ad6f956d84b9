"""Reads CSV, TSV, JSON Lines or a JSON array as a stream of numbered rows."""

import csv
import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import IO, Any

from eirel.files.formulas import ESCAPED_COLUMN, unescape
from eirel.problems import Invalid

MAX_ROW_CHARACTERS = 8 * 2**20
HEADER_SEARCH_LINES = 50
DELIMITERS = ",;\t|"
JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[{\]])')
BETWEEN_OBJECTS = re.compile(r"\s*")

csv.field_size_limit(MAX_ROW_CHARACTERS)


class Cell(str):
    """Text from a table, where a list or a number has no type of its own."""


@dataclass(slots=True)
class Row:
    line: int
    fields: dict[str, Any]


@lru_cache(maxsize=1024)
def column_name(heading: str) -> str:
    return re.sub(r"[\s_-]+", "_", heading.replace("\ufeff", "").strip().casefold())


def read_rows(path: Path, header: Sequence[Collection[str]]) -> Iterator[Row]:
    """`header` lists the columns that mark a table's header row, each with its alternatives."""
    if path.exists() and not path.is_file():
        raise Invalid("This is not a regular file. Save the rows to a file first.")
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            start = file.read(4096)
            file.seek(0)
            if "\0" in start[:2]:
                raise UnicodeError
            is_json = JSON_START.match(start) or path.suffix.lower() in {".json", ".jsonl", ".ndjson"}
            yield from _json_rows(file) if is_json else _table_rows(file, header)
    except UnicodeError:
        raise Invalid(
            f"line {_first_undecodable_line(path)}: the file's encoding is not UTF-8. "
            "Save it as UTF-8 text (in a spreadsheet, as “CSV UTF-8”)."
        ) from None


def _first_undecodable_line(path: Path) -> int:
    with path.open(encoding="utf-8", errors="replace") as file:
        return next((number for number, line in enumerate(file, 1) if "\ufffd" in line), 1)


def _table_rows(file: IO[str], header: Sequence[Collection[str]]) -> Iterator[Row]:
    skipped, delimiter, headings = _find_header(file, header)
    names = [column_name(heading) for heading in headings]
    if repeated := [name for name in names if name and names.count(name) > 1]:
        raise Invalid(f"line {skipped}: the header has two columns named {repeated[0]!r}")
    needed = 1 + max(index for index, name in enumerate(names) if any(name in group for group in header))
    # A header typed as "a, b" means that the space belongs to the separator.
    spaced = len(headings) > 1 and all(heading.startswith(" ") for heading in headings[1:] if heading)
    reader = csv.reader(file, delimiter=delimiter, strict=True, skipinitialspace=spaced)
    line = skipped + 1
    try:
        for cells in reader:
            # Files joined end to end repeat their header.
            is_header = cells[1:] == headings[1:] and [column_name(cell) for cell in cells] == names
            if any(map(str.strip, cells)) and not is_header:
                if len(cells) < needed or any(map(str.strip, cells[len(names) :])):
                    raise Invalid(
                        f"line {line}: has {len(cells)} cells, but the header has {len(names)}. "
                        f"A cell that holds {delimiter!r} or a line break needs double quotes."
                    )
                fields = dict(zip(names, cells, strict=False))
                if fields.pop(ESCAPED_COLUMN, "").strip():
                    fields = {name: unescape(cell) for name, cell in fields.items()}
                yield Row(line, {name: Cell(cell) for name, cell in fields.items()})
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise Invalid(f"line {line}: a quote is unclosed or stray, or a cell is over 8 MB ({error})") from None


def _find_header(file: IO[str], header: Sequence[Collection[str]]) -> tuple[int, str, list[str]]:
    """Leaves the file just past the header, so that any title above it is skipped."""
    closest = list(header)
    lines = iter(lambda: file.readline(2**16), "")
    for number, line in enumerate(islice(lines, HEADER_SEARCH_LINES), 1):
        for delimiter in DELIMITERS:
            headings = next(csv.reader([line], delimiter=delimiter), [])
            names = {column_name(heading) for heading in headings}
            missing = [group for group in header if names.isdisjoint(group)]
            if not missing:
                return number, delimiter, headings
            closest = min(closest, missing, key=len)
    wanted = " and ".join(" or ".join(group) for group in closest)
    raise Invalid(f"line 1: found no header row with the column {wanted}")


def _json_rows(file: IO[str]) -> Iterator[Row]:
    """Objects one after another, or in one array. Holds little more than one of them at a time."""
    stream = _JsonStream(file)
    in_array = stream.take("[")
    while stream.peek() and not (in_array and stream.peek() == "]"):
        line, value = stream.line, stream.value()
        if not isinstance(value, dict):
            raise Invalid(f"line {line}: each row must be a JSON object")
        fields = {column_name(key): field for key, field in value.items()}
        if len(fields) < len(value):
            raise Invalid(f"line {line}: two keys differ only in letter case or spacing")
        yield Row(line, fields)
        stream.take(",")
    if in_array and (not stream.take("]") or stream.peek()):
        raise Invalid(f"line {stream.line}: the JSON array is not closed, or has text after it")


class _JsonStream:
    def __init__(self, file: IO[str]) -> None:
        self.file = file
        self.decode = json.JSONDecoder().raw_decode
        self.text = ""
        self.position = 0
        self.line = 1

    def peek(self) -> str:
        while True:
            self._advance(BETWEEN_OBJECTS.match(self.text, self.position).end())  # type: ignore[union-attr]
            if self.position < len(self.text) or not self._read_more():
                return self.text[self.position : self.position + 1]

    def take(self, mark: str) -> bool:
        found = self.peek() == mark
        self.position += found
        return found

    def value(self) -> Any:
        while True:
            try:
                value, end = self.decode(self.text, self.position)
            except json.JSONDecodeError as error:
                too_long = len(self.text) - self.position > MAX_ROW_CHARACTERS
                if not too_long and self._read_more():
                    continue
                cut_off = error.msg.startswith("Unterminated") or error.pos >= len(self.text) - 1
                cause = "the row is over 8 MB" if too_long and cut_off else f"not valid JSON: {error.msg}"
                raise Invalid(f"line {self.line}: {cause}") from None
            except (RecursionError, ValueError):
                raise Invalid(f"line {self.line}: is nested too deeply, or holds a huge number") from None
            if end - self.position > MAX_ROW_CHARACTERS:
                raise Invalid(f"line {self.line}: the row is over 8 MB")
            self._advance(end)
            return value

    def _advance(self, end: int) -> None:
        self.line += self.text.count("\n", self.position, end)
        self.position = end

    def _read_more(self) -> bool:
        if more := self.file.read(2**20):
            self.text, self.position = self.text[self.position :] + more, 0
        return bool(more)
