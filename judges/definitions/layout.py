"""Lays out what a judge reads, within the token budget."""

from collections.abc import Iterable
from typing import Any

from eirel.values.formats import json_text
from judges.definitions.content import Content
from judges.text.control_tokens import defuse

BYTES_PER_TOKEN = 4

Section = tuple[str, Any]


def fit(
    content: Content, required: list[Section], extras: Iterable[str], budget_tokens: int
) -> tuple[list[Section], list[str]]:
    """Returns the sections to show, and the names of the fields that the budget cut."""
    required = [(name, value) for name, value in required if value is not None]
    wanted = [name for name in extras if name in content]
    if not wanted:
        return required, []
    room = budget_tokens * BYTES_PER_TOKEN - sum(_size(value) for _, value in required)
    context: list[Section] = []
    omitted = []
    for name in wanted:
        value = content[name]
        kept = _latest_that_fit(value, room) if isinstance(value, list) else value if _size(value) <= room else None
        if kept:
            context.append((name, kept))
            room -= _size(kept)
        if kept != value:
            omitted.append(name)
    # Context first: rival answers to one question then share the longest possible cached prefix.
    return context + required, omitted


def fence(sections: Iterable[Section]) -> str:
    return "\n\n".join(f'<data name="{name}">\n{defuse(_text(value))}\n</data>' for name, value in sections)


def _latest_that_fit(turns: list[Any], room: int) -> list[Any]:
    kept = 0
    for turn in reversed(turns):
        room -= _size(turn) + 2
        if room < 0:
            break
        kept += 1
    return turns[len(turns) - kept :]


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json_text(value)


def _size(value: Any) -> int:
    return len(_text(value).encode())
