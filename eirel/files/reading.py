"""Reads CSV, TSV, JSON Lines or a JSON array as a stream of numbered rows."""

import csv
import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import IO, Any

from eirel.files.formulas import ESCAPED_COLUMN, unescape
from eirel.values.formats import counted
from eirel.values.problems import Invalid

# The largest request, with room for the fields that an export adds.
MAX_ROW_CHARACTERS = 8 * 2**20 + 2**16
HEADER_SEARCH_LINES = 50
DELIMITERS = ",;\t|"
JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[{\]])')
# Files joined end to end have a byte-order mark at each joint.
BETWEEN_OBJECTS = re.compile(r"[\s,\ufeff]*")
UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
JSON_LINES = {".jsonl", ".ndjson"}
WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods", ".numbers"}
HOW_TO_SAVE = "Save it as UTF-8 text (in a spreadsheet, as “CSV UTF-8”)."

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
    suffix = path.suffix.lower()
    if suffix in WORKBOOKS:
        raise Invalid(f"A spreadsheet's own format ({suffix}) cannot be read. {HOW_TO_SAVE}")
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            start = file.read(4096)
            file.seek(0)
            if "\0" in start[:2]:
                raise UnicodeError
            # Only JSON Lines writes "no rows" as no text at all.
            if len(start) < 4096 and not start.strip() and suffix not in JSON_LINES:
                raise Invalid("line 1: the file is empty")
            if JSON_START.match(start) or suffix in {".json", *JSON_LINES}:
                file.reconfigure(newline=None)
                yield from _json_rows(file)
            else:
                yield from _table_rows(file, header)
    except UnicodeError:
        line = _first_undecodable_line(path)
        raise Invalid(f"line {line}: the file is not text, or its encoding is not UTF-8. {HOW_TO_SAVE}") from None


def _first_undecodable_line(path: Path) -> int:
    with path.open(encoding="utf-8", errors="surrogateescape") as file:
        return next((number for number, line in enumerate(file, 1) if UNDECODED_BYTE.search(line)), 1)


def _table_rows(file: IO[str], header: Sequence[Collection[str]]) -> Iterator[Row]:
    skipped, delimiter, spaced, names = _find_header(file, header)
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise Invalid(f"line {skipped}: the header has two columns named {repeated[0]!r}")
    needed = 1 + max(index for index, name in enumerate(names) if any(name in group for group in header))
    reader = csv.reader(file, delimiter=delimiter, strict=True, skipinitialspace=spaced)
    line = skipped + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)) and not _repeats_header(cells, names):
                if len(cells) < needed or any(map(str.strip, cells[len(names) :])):
                    raise Invalid(
                        f"line {line}: has {counted(len(cells), 'cell')}, starting with {cells[0][:20]!r}, but the "
                        f"header names {len(names)}. A cell that holds {delimiter!r} or a line break needs "
                        "double quotes."
                    )
                fields = dict(zip(names, map(Cell, cells), strict=False))
                if fields.pop(ESCAPED_COLUMN, "").strip():
                    fields = {name: Cell(unescape(cell)) for name, cell in fields.items()}
                yield Row(line, fields)
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise Invalid(f"line {line}: a quote is unclosed or stray, or a cell is over 8 MB ({error})") from None


def _repeats_header(cells: list[str], names: list[str]) -> bool:
    """As it does in files joined end to end."""
    return len(cells) >= len(names) and all(
        len(cell) < 200 and column_name(cell) == name for cell, name in zip(cells, names, strict=False)
    )


def _find_header(file: IO[str], header: Sequence[Collection[str]]) -> tuple[int, str, bool, list[str]]:
    """Its line, delimiter, spacing and names. Leaves the file just past it, so that any title is skipped."""
    closest_line, closest = 1, list(header)
    lines = iter(lambda: file.readline(2**16), "")
    for number, line in enumerate(islice(lines, HEADER_SEARCH_LINES), 1):
        for delimiter in DELIMITERS:
            names = list(map(column_name, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])))
            missing = [group for group in header if not any(name in names for name in group)]
            if not missing:
                # Text under a trailing blank heading has spilled over from an unquoted cell.
                while not names[-1]:
                    names.pop()
                # A header typed as "a, b" means that the space belongs to the separator.
                return number, delimiter, line.count(f"{delimiter} ") >= len(names) - 1, names
            if len(missing) < len(closest):
                closest_line, closest = number, missing
    wanted = ", and one named ".join(" or ".join(group) for group in closest)
    raise Invalid(f"line {closest_line}: the header row needs a column named {wanted}")


def _json_rows(file: IO[str]) -> Iterator[Row]:
    """Objects one after another, or in one array. Holds little more than one of them at a time."""
    stream = _JsonStream(file)
    in_array = stream.take("[")
    keys: list[str] = []
    names: list[str] = []
    while (mark := stream.peek()) and not (in_array and mark == "]"):
        line = stream.line
        if mark != "{":
            raise Invalid(f"line {line}: each row must be a JSON object, but this starts with {stream.glimpse()!r}")
        fields = stream.value()
        if list(fields) != keys:
            keys, names = list(fields), list(map(column_name, fields))
            if len(set(names)) < len(keys):
                raise Invalid(f"line {line}: two keys differ only in letter case or spacing")
        yield Row(line, fields if names == keys else dict(zip(names, fields.values(), strict=True)))
    if in_array and (not stream.take("]") or stream.peek()):
        raise Invalid(f"line {stream.line}: the JSON array is not closed, or has text after it")


class _JsonStream:
    def __init__(self, file: IO[str]) -> None:
        self.file = file
        # Python writes NaN where a table had a gap.
        self.decode = json.JSONDecoder(parse_constant=lambda name: None if name == "NaN" else float(name)).raw_decode
        self.text = ""
        self.position = 0
        self.line = 1

    def peek(self) -> str:
        while True:
            self._advance(BETWEEN_OBJECTS.match(self.text, self.position).end())  # type: ignore[union-attr]
            if self.position < len(self.text) or not self._read_more():
                return self.text[self.position : self.position + 1]

    def glimpse(self) -> str:
        return self.text[self.position : self.position + 20].partition("\n")[0]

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
                noticed = self.line + self.text.count("\n", self.position, error.pos)
                where = f" (noticed on line {noticed})" if noticed > self.line else ""
                raise Invalid(f"line {self.line}: {cause}{where}") from None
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
