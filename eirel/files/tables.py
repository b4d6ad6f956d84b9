"""Tables with a header row, from delimited text or from a workbook's sheet."""

import csv
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import IO, Any

import clevercsv

from eirel.files.formulas import ESCAPED_COLUMN, unescape
from eirel.files.lots import MAX_COLUMNS, MAX_ROW_CHARACTERS, Lot, Row, column_name, grouped
from eirel.values.formats import counted
from eirel.values.problems import Invalid

HEADER_SEARCH_LINES = 50
DELIMITERS = [",", ";", "\t", "|"]
# Quoting can double a cell's length.
MAX_LINE_CHARACTERS = 2 * MAX_ROW_CHARACTERS
SNIFFED_CHARACTERS = 2000

# Whether a column's name means something to the caller.
Recognises = Callable[[str], bool]

csv.field_size_limit(MAX_ROW_CHARACTERS)


def header_among(rows: Iterable[Sequence[str]], recognises: Recognises) -> tuple[int, int]:
    """The header's position below any title, and how many of its names are known."""
    best = (0, False, 0)
    for position, cells in enumerate(islice(rows, HEADER_SEARCH_LINES)):
        names = {column_name(cell) for cell in cells if len(cell) < 300} - {""}
        best = max(best, (sum(map(recognises, names)), len(names) > 1, -position))
        if best[0] > 1:
            break
    return -best[2], best[0]


def delimited_lots(file: IO[str], recognises: Recognises) -> Iterator[Lot]:
    lines = _Lines(file)
    seen: list[tuple[str, str, list[str]]] = []

    def candidates() -> Iterator[list[str]]:
        for line in lines:
            delimiter = _delimiter_of(line)
            cells = next(csv.reader([line[: 2**16]], delimiter=delimiter, skipinitialspace=True), [])
            seen.append((line, delimiter, cells))
            yield cells

    try:
        position, _ = header_among(candidates(), recognises)
    except csv.Error as error:
        raise _unreadable(len(seen) + 1, error) from None
    line, delimiter, cells = seen[position]
    # A header typed as "a, b" means that the space belongs to the separator.
    spaced = line.count(f"{delimiter} ") >= sum(map(bool, cells)) - 1 > 0
    text = chain((line for line, _, _ in seen[position:]), lines)
    rows = _parsed(csv.reader(text, delimiter=delimiter, strict=True, skipinitialspace=spaced), lines, position)
    yield from table_lots(rows, recognises, f" A cell that holds {delimiter!r} or a line break needs double quotes.")


def _delimiter_of(line: str) -> str:
    """From the header alone, since judged text is full of every separator."""
    dialect = clevercsv.Sniffer().sniff(line[:SNIFFED_CHARACTERS].replace("\0", ""), DELIMITERS)
    return (dialect and dialect.delimiter) or ","


class _Lines:
    """Never holds more than one row's limit, however long a line is."""

    def __init__(self, file: IO[str]) -> None:
        self.row_size = 0
        self._lines = self._read(file)

    def __iter__(self) -> Iterator[str]:
        return self._lines

    def _read(self, file: IO[str]) -> Iterator[str]:
        while line := file.readline(MAX_LINE_CHARACTERS + 1):
            self.row_size += len(line)
            if self.row_size > MAX_LINE_CHARACTERS:
                raise csv.Error("the row is over 16 MB")
            yield line


def _parsed(reader: Any, lines: _Lines, skipped: int) -> Iterator[Row]:
    line = skipped + 1
    try:
        for cells in reader:
            yield Row(line, lines.row_size, cells)
            lines.row_size = 0
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise _unreadable(line, error) from None


def _unreadable(line: int, error: csv.Error) -> Invalid:
    return Invalid(f"line {line}: a quote is unclosed or stray, or a cell is over 8 MB ({error})")


def table_lots(rows: Iterator[Row], recognises: Recognises, advice: str = "") -> Iterator[Lot]:
    """The first row is the header. With no other, there is one empty lot."""
    line, _, headings = next(rows)
    # Text under a trailing blank heading has spilled over from an unquoted cell.
    while headings and not column_name(headings[-1]):
        headings.pop()
    if len(headings) > MAX_COLUMNS:
        raise Invalid(f"line {line}: the header has over {MAX_COLUMNS:,} columns")
    names = list(map(column_name, headings))
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise Invalid(f"line {line}: the header has two columns named {repeated[0]!r}")
    titles = {name: heading.strip(" \t\ufeff") for name, heading in zip(names, headings, strict=True) if name}
    titles.pop(ESCAPED_COLUMN, None)
    is_empty = True
    for group in grouped(_even_rows(rows, headings, recognises, advice)):
        lines, _, cells = zip(*group, strict=True)
        columns: dict[str, Sequence[str]] = dict(zip(names, zip(*cells, strict=True), strict=True))
        if any(marks := columns.get(ESCAPED_COLUMN, ())):
            for name, column in columns.items():
                columns[name] = [unescape(cell) if mark else cell for cell, mark in zip(column, marks, strict=True)]
        yield Lot(lines, {name: columns[name] for name in titles}, dict(titles))
        is_empty = False
    if is_empty:
        yield Lot((), dict.fromkeys(titles, ()), titles)


def _even_rows(rows: Iterator[Row], headings: list[str], recognises: Recognises, advice: str) -> Iterator[Row]:
    """Each has a cell for each name. Blank rows, and the headers of files joined end to end, are left out."""
    names, width, last_heading = list(map(column_name, headings)), len(headings), "".join(headings[-1:])
    # An editor may drop a row's last, empty cells, but a row that stops before these is broken.
    needed = 1 + max([index for index, name in enumerate(names) if recognises(name)][:2], default=0)
    for row in rows:
        cells = row.values
        if not (cells and cells[0].strip()) and not any(map(str.strip, cells)):
            continue
        if len(cells) != width:
            if len(cells) < needed or any(map(str.strip, cells[width:])):
                raise Invalid(
                    f"line {row.line}: has {counted(len(cells), 'cell')}, starting with {cells[0][:20]!r}, "
                    f"but the header names {width}.{advice}"
                )
            cells[:] = [*cells[:width], *[""] * (width - len(cells))]
        if cells[-1] != last_heading or not _is_header(cells, names):
            yield row


def _is_header(cells: list[str], names: list[str]) -> bool:
    return all(len(cell) < 200 and column_name(cell) == name for cell, name in zip(cells, names, strict=True))
