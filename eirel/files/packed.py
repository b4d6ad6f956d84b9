"""Compressed formats. A small file can unpack to any size, so each has a limit."""

import gzip
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, time, timedelta
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from eirel.files.lots import ROWS_PER_LOT, Lot, Row, column_name
from eirel.files.paging import LOT_SIZE
from eirel.files.tables import Recognises, header_among, table_lots
from eirel.values.problems import Invalid

MAX_UNPACKED_BYTES = 2**30
# A sheet is held in memory, with a place for each cell up to the last that is used.
MAX_WORKBOOK_BYTES = 200 * 2**20
MAX_SHEET_CELLS = 10_000_000
CELL_PLACE = re.compile(rb""" r=["']([A-Z]{1,3})(\d{1,10})["']""")


def check_unpacked(size: int, limit: int) -> None:
    if size > limit:
        raise Invalid(f"Unpacked, the file is over the limit of {limit // 2**20:,} MB. Split it, or save it as CSV.")


class Unzipped(gzip.GzipFile):
    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - 4))
            self._stated = int.from_bytes(file.read(), "little")
        super().__init__(path)
        self._size = 0

    def read1(self, size: int = -1) -> bytes:
        return self._counted(super().read1(size))

    def read(self, size: int | None = -1) -> bytes:
        return self._counted(super().read(size))

    def _counted(self, data: bytes) -> bytes:
        self._size += len(data)
        # The stated size refuses at once, but it wraps round at 4 GB and covers only a file's last part.
        if max(self._size, self._stated) > MAX_UNPACKED_BYTES:
            raise Invalid(f"The file is cut short, or unpacks to over {MAX_UNPACKED_BYTES // 2**20:,} MB.")
        return data


def workbook_lots(path: Path, recognises: Recognises, sheet: str | None) -> Iterator[Lot]:
    """Reads the named sheet, or else the first of those whose header has the most known names."""
    try:
        _check_workbook(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
            if sheet and sheet not in book.sheet_names:
                raise Invalid(f"There is no sheet {sheet!r}. The workbook has {', '.join(map(repr, names))}.")
            best: tuple[int, int, Any] = (0, -1, None)
            for name in [sheet] if sheet else names:
                loaded = book.get_sheet_by_name(name, load_merged_cells=True)
                position, known = header_among((row.values for row in _sheet_rows(loaded)), recognises)
                best = (position, known, loaded) if loaded.height and known > best[1] else best
            position, _, loaded = best
            if loaded is None:
                raise Invalid("line 1: the sheet is empty")
            chosen = loaded.name
            others = "" if sheet else ", ".join(repr(name) for name in names if name != chosen)
            for lot in table_lots(islice(_sheet_rows(loaded), position, None), recognises):
                lot.remarks += [f"Read the sheet {chosen!r}, and not {others}. --sheet picks another."] * bool(others)
                yield lot
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, RuntimeError) as error:
        raise Invalid(f"The file is not an .xlsx workbook that can be read ({error}).") from None


def _check_workbook(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise Invalid("The file is a zip archive, but no .xlsx workbook. Save the table as .xlsx or “CSV UTF-8”.")
        check_unpacked(sum(member.file_size for member in archive.infolist()), MAX_WORKBOOK_BYTES)
        for name in archive.namelist():
            width = height = 0
            with archive.open(name) as member:
                block = b""
                while more := member.read(2**20):
                    places = CELL_PLACE.findall(block := block[-32:] + more)
                    width = max([width, *map(_column_number, {letters for letters, _ in places})])
                    height = max([height, *(int(row) for _, row in places)])
            if width * height > MAX_SHEET_CELLS:
                raise Invalid(
                    f"A sheet spans {height:,} rows and {width:,} columns, which is over {MAX_SHEET_CELLS:,} cells. "
                    "Delete its stray cells, or save it as CSV."
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _sheet_rows(sheet: CalamineSheet) -> Iterator[Row]:
    """A cell that is merged down a column, such as one question beside several answers, belongs to each row."""
    if sheet.start is None:
        return
    merged_until = defaultdict(list)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if left == right:
            merged_until[top].append((left - sheet.start[1], bottom))
    carried: list[tuple[int, int, str]] = []
    for index, values in enumerate(sheet.iter_rows()):
        cells = [value if type(value) is str else _as_shown(value) for value in values]
        carried = [each for each in carried if each[1] >= index]
        for column, _, text in carried:
            cells[column] = text
        carried += [(at, bottom, cells[at]) for at, bottom in merged_until.get(index, ()) if 0 <= at < len(cells)]
        yield Row(index + 1, sum(map(len, cells)), cells)


def _as_shown(value: Any) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    return str(value).lower() if isinstance(value, bool) else str(value)


def parquet_lots(path: Path) -> Iterator[Lot]:
    # It would add a fifth of a second, and 50 MB, to every command.
    import pyarrow.parquet  # noqa: PLC0415

    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
            groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
            check_unpacked(sum(group.total_byte_size for group in groups), MAX_UNPACKED_BYTES)
            headings = {column_name(name): name for name in file.schema_arrow.names if not name.startswith("__index")}
            line, unpacked = 1, 0
            if len(headings) < sum(not name.startswith("__index") for name in file.schema_arrow.names):
                raise Invalid("Two columns differ only in letter case or spacing.")
            if not file.metadata.num_rows:
                yield Lot((), dict.fromkeys(headings, ()), headings)
            for number, group in enumerate(groups):
                # A text that many rows share is stored once, so the group's size alone can mislead.
                first = next(file.iter_batches(8, [number], use_threads=False), None)
                row_size = max(1, group.total_byte_size // max(1, group.num_rows), first.nbytes // 8 if first else 0)
                rows = max(1, min(ROWS_PER_LOT, LOT_SIZE // row_size))
                for batch in file.iter_batches(rows, [number], list(headings.values()), use_threads=False):
                    check_unpacked(unpacked := unpacked + batch.nbytes, MAX_UNPACKED_BYTES)
                    columns: dict[str, Any] = {name: _plain(batch[key].to_pylist()) for name, key in headings.items()}
                    yield Lot(range(line, line := line + batch.num_rows), columns, dict(headings))
    except (pyarrow.ArrowException, OSError, ValueError, KeyError) as error:
        raise Invalid(f"The file is not Parquet that can be read ({str(error)[:200]}).") from None


def _plain(values: list[Any]) -> list[Any]:
    """As JSON would hold them."""
    kind = type(next((value for value in values if value is not None), None))
    if issubclass(kind, float):
        return [None if value != value else value for value in values]
    if issubclass(kind, date | time | timedelta | Decimal):
        return [None if value is None else str(value) for value in values]
    return values
