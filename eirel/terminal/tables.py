"""Tables for a terminal."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len

UNMEASURED = "-"


def figure(value: float | None, digits: int = 3) -> str:
    return UNMEASURED if value is None else f"{value:.{digits}f}"


def interval(ends: Sequence[float] | None) -> str:
    return UNMEASURED if ends is None else f"{ends[0]:.2f} to {ends[1]:.2f}"


def plain(text: str) -> str:
    """Users' text must not reach a terminal as control sequences."""
    return "".join(character if character.isprintable() else "?" for character in text)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Never wrapped or cut, so that it can be searched."""
    lines = [[plain(str(cell)) for cell in row] for row in (headings, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)).rstrip()
        for line in lines
    )
