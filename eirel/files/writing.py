"""Writes rows as a stream of text, in any format that the reader takes."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from eirel.db import chunks
from eirel.files.formulas import ESCAPED_COLUMN, escape
from eirel.formats import json_text

FORMATS = ("jsonl", "json", "csv", "tsv")


def format_of(path: Path | None) -> str:
    suffix = path.suffix.lower().lstrip(".") if path else ""
    return suffix if suffix in FORMATS else "jsonl"


def render(rows: Iterable[dict[str, Any]], columns: Sequence[str], file_format: str) -> Iterator[str]:
    if file_format in {"csv", "tsv"}:
        yield from _table(rows, columns, "\t" if file_format == "tsv" else ",")
    elif file_format == "json":
        yield "["
        for index, chunk in enumerate(chunks(rows, 100)):
            yield (",\n" if index else "\n") + ",\n".join(map(json_text, chunk))
        yield "\n]\n"
    else:
        for chunk in chunks(rows, 100):
            yield "\n".join(map(json_text, chunk)) + "\n"


def _table(rows: Iterable[dict[str, Any]], columns: Sequence[str], delimiter: str) -> Iterator[str]:
    yield delimiter.join([*columns, ESCAPED_COLUMN]) + "\r\n"
    for chunk in chunks(rows, 100):
        text = io.StringIO()
        # Quoting everything keeps a ";=" inside a cell from starting a new one where ";" separates.
        writer = csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_ALL)
        for row in chunk:
            cells = [_cell(row.get(column)) for column in columns]
            escaped = [escape(cell) for cell in cells]
            writer.writerow([*escaped, "" if escaped == cells else "yes"])
        yield text.getvalue()


def _cell(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json_text(value)


@contextmanager
def replacing(path: Path) -> Iterator[IO[str]]:
    """The old file stays whole until the new one is."""
    special = path.is_symlink() or (path.exists() and not path.is_file())
    draft = path if special else path.with_name(f"{path.name}.partial")
    try:
        with draft.open("w", encoding="utf-8", newline="") as file:
            yield file
        draft.replace(path)
    finally:
        if not special:
            draft.unlink(missing_ok=True)
