"""Writes rows as a stream of text, in any format that the reader takes."""

import csv
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from eirel.files.formulas import ESCAPED_COLUMN, escape
from eirel.files.paging import in_lots
from eirel.values.formats import json_text

FORMATS = ("jsonl", "json", "csv", "tsv")


def format_of(path: Path | None) -> str:
    suffix = path.suffix.lower().lstrip(".") if path else ""
    return suffix if suffix in FORMATS else "jsonl"


def render(rows: Iterable[dict[str, Any]], columns: Sequence[str], file_format: str) -> Iterator[str]:
    return map("".join, in_lots(_lines(rows, columns, file_format), len))


def _lines(rows: Iterable[dict[str, Any]], columns: Sequence[str], file_format: str) -> Iterator[str]:
    if file_format in {"csv", "tsv"}:
        yield from _table(rows, columns, "\t" if file_format == "tsv" else ",")
    elif file_format == "json":
        yield "["
        yield from ((",\n" if index else "\n") + json_text(row) for index, row in enumerate(rows))
        yield "\n]\n"
    else:
        yield from (f"{json_text(row)}\n" for row in rows)


class _Echo:
    """Makes a csv writer return each line."""

    def write(self, line: str) -> str:
        return line


def _table(rows: Iterable[dict[str, Any]], columns: Sequence[str], delimiter: str) -> Iterator[str]:
    yield delimiter.join([*columns, ESCAPED_COLUMN]) + "\r\n"
    # Quoting everything keeps a ";=" inside a cell from starting a new one where ";" separates.
    writer = csv.writer(_Echo(), delimiter=delimiter, quoting=csv.QUOTE_ALL)
    for row in rows:
        cells = [_cell(row[column]) if column in row else "" for column in columns]
        escaped = [cell and escape(cell) for cell in cells]
        yield writer.writerow([*escaped, "" if escaped == cells else "yes"])


def _cell(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json_text(value)


@contextmanager
def replacing(path: Path) -> Iterator[IO[str]]:
    """The old file stays whole until the new one is."""
    if path.exists() and not path.is_file():
        with path.open("w", encoding="utf-8", newline="") as file:
            yield file
        return
    target = path.resolve()
    draft = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.partial")
    try:
        with draft.open("x", encoding="utf-8", newline="") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
        draft.replace(target)
    except OSError as error:
        error.filename = str(path) if error.filename in {None, str(draft)} else error.filename
        raise
    finally:
        draft.unlink(missing_ok=True)
