"""Keeps exported cells from running as spreadsheet formulas, in a way that an import can undo."""

import re

# Marks the rows that were escaped, so that an apostrophe in anybody else's file stays text.
ESCAPED_COLUMN = "escaped"

RISKY = re.compile(r"['\t\r]|\s*[=+\-@＝＋－＠]")


def escape(cell: str) -> str:
    return f"'{cell}" if RISKY.match(cell) else cell


def unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and RISKY.match(cell, 1) else cell
