"""Reads a file of any format, going by its first bytes, as lots of numbered rows."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from eirel.files.lots import Lot, lots_of_objects
from eirel.files.objects import json_rows
from eirel.files.packed import Unzipped, parquet_lots, workbook_lots
from eirel.files.tables import Recognises, delimited_lots
from eirel.values.problems import Invalid

GZIP, ZIP, PARQUET, OLD_OFFICE = b"\x1f\x8b", b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0"
JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[{\]])')
UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
JSON_LINES = {".jsonl", ".ndjson"}
HOW_TO_SAVE = "Save it as UTF-8 text (in a spreadsheet, as “CSV UTF-8”)."


def first_bytes(path: Path) -> bytes:
    if path.exists() and not path.is_file():
        raise Invalid("This is not a regular file. Save the rows to a file first.")
    with path.open("rb") as file:
        return file.read(4)


def read_lots(path: Path, recognises: Recognises, sheet: str | None = None) -> Iterator[Lot]:
    """`recognises` tells a table's header from any title above it."""
    magic = first_bytes(path)
    if magic == OLD_OFFICE:
        raise Invalid("An .xls workbook, or one with a password, cannot be read. Save it as .xlsx or “CSV UTF-8”.")
    if magic == ZIP:
        yield from workbook_lots(path, recognises, sheet)
    elif magic == PARQUET:
        yield from parquet_lots(path)
    elif is_json(path):
        with opened_text(path) as file:
            yield from lots_of_objects(json_rows(file))
    else:
        with opened_text(path, newline="") as file:
            yield from delimited_lots(file, recognises)


def is_json(path: Path) -> bool:
    with opened_text(path) as file:
        start = file.read(4096)
        if "\0" in start[:2]:
            raise UnicodeError
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    # Only JSON Lines writes "no rows" as no text at all.
    if len(start) < 4096 and not start.strip() and suffix not in JSON_LINES:
        raise Invalid("line 1: the file is empty")
    return bool(JSON_START.match(start)) or suffix in {".json", *JSON_LINES}


@contextmanager
def opened_text(path: Path, newline: str | None = None) -> Iterator[IO[str]]:
    try:
        with io.TextIOWrapper(_bytes_of(path), encoding="utf-8-sig", newline=newline) as file:
            yield file
    except UnicodeError:
        line = _first_undecodable_line(path)
        raise Invalid(f"line {line}: the file is not text, or its encoding is not UTF-8. {HOW_TO_SAVE}") from None
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise Invalid("The gzip file is damaged or cut short.") from None


def _bytes_of(path: Path) -> IO[bytes]:
    return cast(IO[bytes], Unzipped(path)) if first_bytes(path).startswith(GZIP) else path.open("rb")


def _first_undecodable_line(path: Path) -> int:
    line = 1
    with io.TextIOWrapper(_bytes_of(path), encoding="utf-8", errors="surrogateescape") as file:
        while block := file.read(2**16):
            if found := UNDECODED_BYTE.search(block):
                return line + block.count("\n", 0, found.start())
            line += block.count("\n")
    return 1
