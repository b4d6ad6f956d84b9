"""Rows that are JSON objects."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import IO, Any

from eirel.files.lots import MAX_COLUMNS, MAX_ROW_CHARACTERS, Row
from eirel.values.problems import Invalid

# Files joined end to end have a byte-order mark at each joint.
BETWEEN_OBJECTS = re.compile(r"[\s,\ufeff]*")


def json_rows(file: IO[str], limit: int = MAX_ROW_CHARACTERS) -> Iterator[Row]:
    """Objects one after another, or in one array. Holds little more than one of them at a time."""
    stream = _JsonStream(file, limit)
    in_array = stream.take("[")
    is_first = not in_array
    while (mark := stream.peek()) and not (in_array and mark == "]"):
        if mark != "{":
            raise Invalid(
                f"line {stream.line}: each row must be a JSON object, but this starts with {stream.glimpse()!r}"
            )
        row = stream.row()
        if is_first and _is_by_column(row.values) and not stream.peek():
            yield from _rows_across(row)
        else:
            yield row
        is_first = False
    if in_array and (not stream.take("]") or stream.peek()):
        raise Invalid(f"line {stream.line}: the JSON array is not closed, or has text after it")


def first_keys(file: IO[str]) -> Iterator[str]:
    """Those of the first object, as far as they can be read."""
    stream = _JsonStream(file, MAX_ROW_CHARACTERS)
    stream.take("[")
    with suppress(Invalid):
        for key in islice(stream.each_key(), MAX_COLUMNS):
            yield key
            stream.row()


def members(file: IO[str], path: Sequence[str], limit: int) -> Iterator[tuple[str, Row]]:
    """Of one large object: each value on the way to the array at `path`, and then each of that array's own."""
    stream = _JsonStream(file, limit)
    for wanted in path:
        for key in stream.each_key():
            if key == wanted:
                break
            yield key, stream.row()
        else:
            return
    if stream.take("["):
        while not stream.take("]"):
            yield path[-1], stream.row()


def _is_by_column(whole: dict[str, Any]) -> bool:
    """As pandas writes a table by default: {column: {row's id: value}}."""
    columns = list(whole.values())
    if len(columns) < 2 or not all(isinstance(column, dict) for column in columns):
        return False
    # One nested row looks much the same, but its parts have keys of their own.
    ids = {key for column in columns for key in column}
    return 1 < len(ids) <= 0.75 * sum(map(len, columns))


def _rows_across(whole: Row) -> Iterator[Row]:
    rows: dict[str, dict[str, Any]] = {}
    for name, column in whole.values.items():
        for key, value in column.items():
            rows.setdefault(key, {})[name] = value
    for number, (key, row) in enumerate(rows.items(), 1):
        # Numbers that only count the rows would clash with those of the next file.
        is_id = not key.isdigit() and not {"id", "item_id"} & whole.values.keys()
        yield Row(number, whole.size // len(rows), {"item_id": key, **row} if is_id else row)


class _JsonStream:
    def __init__(self, file: IO[str], limit: int) -> None:
        self.file, self.limit = file, limit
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

    def each_key(self) -> Iterator[str]:
        """Those of the object that starts here. The caller reads each one's value before it asks for the next."""
        if not self.take("{"):
            return
        while not self.take("}"):
            key = self.row().values
            if not isinstance(key, str) or not self.take(":") or not self.peek():
                raise Invalid(f"line {self.line}: not valid JSON")
            yield key

    def row(self) -> Row:
        while True:
            try:
                value, end = self.decode(self.text, self.position)
            except json.JSONDecodeError as error:
                too_long = len(self.text) - self.position > self.limit
                if not too_long and self._read_more():
                    continue
                cut_off = error.msg.startswith("Unterminated") or error.pos >= len(self.text) - 1
                cause = (
                    f"the row is over {self.limit // 2**20} MB"
                    if too_long and cut_off
                    else f"not valid JSON: {error.msg}"
                )
                noticed = self.line + self.text.count("\n", self.position, error.pos)
                where = f" (noticed on line {noticed})" if noticed > self.line else ""
                raise Invalid(f"line {self.line}: {cause}{where}") from None
            except (RecursionError, ValueError):
                raise Invalid(f"line {self.line}: is nested too deeply, or holds a huge number") from None
            # A number may go on in the text that is not read yet.
            if end == len(self.text) and self._read_more():
                continue
            if end - self.position > self.limit:
                raise Invalid(f"line {self.line}: the row is over {self.limit // 2**20} MB")
            row = Row(self.line, end - self.position, value)
            self._advance(end)
            return row

    def _advance(self, end: int) -> None:
        self.line += self.text.count("\n", self.position, end)
        self.position = end

    def _read_more(self) -> bool:
        if more := self.file.read(max(2**20, len(self.text) - self.position)):
            self.text, self.position = self.text[self.position :] + more, 0
        return bool(more)
