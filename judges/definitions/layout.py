"""Lays out what a judge reads, within the token budget."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from eirel.values.formats import json_text
from judges.definitions.content import Content, passages_of, turns_of
from judges.definitions.conversations import media_in
from judges.text.control_tokens import defuse

BYTES_PER_TOKEN = 4
# What a block's tags take, so that a great many tiny passages cannot outgrow the budget.
BLOCK_BYTES = 40
SHOWN_AS = {"candidate_citations": "citations"}

Section = tuple[str, Any]

# Each follows the prompt only for an item that has the field, so that other items are asked as they always were.
FIELD_NOTES = {
    "messages": "The blocks named turn_1, turn_2 and so on are a whole conversation, with its tool calls and their "
    "results. Each begins with who speaks. Judge the answer in the light of all of it: what was asked earlier still "
    "holds, and the turns that the answer's author took are part of its work.",
    "contexts": "The blocks named passage_1, passage_2 and so on are what was retrieved for the answer's author. They "
    "are supplied material, and the sources that the answer rests on. Where the passages are at issue, a claim is "
    "supported only if they state or plainly imply it.",
}


class Layout(NamedTuple):
    sections: list[Section]
    # The fields that the judge does not see whole.
    omitted: list[str]


def has_context(content: Content, extras: Iterable[str]) -> bool:
    """Without any, nothing can be left out."""
    return "messages" in content or not content.keys().isdisjoint(extras)


def fit(content: Content, required: list[Section], extras: Iterable[str], budget_tokens: int) -> Layout:
    """`extras` get the room that `required` leaves, in their order. One that is also in `required` keeps its place."""
    required = [(name, value) for name, value in required if value is not None]
    if not has_context(content, extras):
        return Layout(required, [])
    wanted = [name for name in extras if name in content]
    turns = [(f"turn_{at}", f"{turn.role}:\n{turn.text}") for at, turn in enumerate(turns_of(content), 1)]
    room = budget_tokens * BYTES_PER_TOKEN - sum(size_of(text) for name, text in turns + required if name not in wanted)
    placed = dict(required)
    context: list[Section] = []
    omitted = [f"messages.{kind}" for kind in media_in(content.get("messages", []))]
    for name in wanted:
        value = list(_passages(content)) if name == "contexts" else content[name]
        kept, used = _share(name, value, room)
        room -= used
        if kept != value:
            omitted.append(name)
        if name in placed:
            placed[name] = kept
        elif kept:
            context += kept if name == "contexts" else [(name, kept)]
    own = [(SHOWN_AS.get(name, name), value) for name, value in placed.items() if value or name not in wanted]
    # Context first: rival answers to one question then share the longest possible cached prefix.
    return Layout(context + turns + own, omitted)


def notes_for(content: Content) -> str:
    return "".join(f"\n\n{note}" for name, note in FIELD_NOTES.items() if name in content)


def fence(sections: Iterable[Section]) -> str:
    return "\n\n".join(f'<data name="{name}">\n{defuse(_text(value))}\n</data>' for name, value in sections)


def size_of(value: Any) -> int:
    return len(_text(value).encode())


def _share(name: str, value: Any, room: int) -> tuple[Any, int]:
    """As much of a field as fits, and the room that this takes."""
    if name == "contexts":
        kept = _each_that_fits(value, room, BLOCK_BYTES)
        return kept, sum(size_of(passage) + BLOCK_BYTES for passage in kept)
    if name == "conversation_recent":
        value = _latest_that_fit(value, room)
    elif size_of(value) > room:
        value = _each_that_fits(value, room - 1, 3) if isinstance(value, list) else None
    return value, size_of(value) if value else 0


def _passages(content: Content) -> Iterator[Section]:
    for at, passage in enumerate(passages_of(content), 1):
        yield f"passage_{at}", f"Source: {passage.source}\n{passage.text}" if passage.source else passage.text


def _each_that_fits(entries: list[Any], room: int, overhead: int) -> list[Any]:
    """One huge entry does not take those after it along."""
    kept = []
    for entry in entries:
        if room <= overhead:
            break
        if (size := len(json_text(entry).encode()) + overhead) <= room:
            kept.append(entry)
            room -= size
    return kept


def _latest_that_fit(turns: list[Any], room: int) -> list[Any]:
    kept = 0
    for turn in reversed(turns):
        room -= size_of(turn) + 2
        if room < 0:
            break
        kept += 1
    return turns[len(turns) - kept :]


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json_text(value)
