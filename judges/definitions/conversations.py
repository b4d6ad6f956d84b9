"""Reads a conversation in OpenAI's chat format: which turn is judged, and what each turn says."""

from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

import orjson
from pydantic import AfterValidator, Field

from eirel.values.formats import json_text

Message = dict[str, Any]

MAX_TURNS = 10_000
# Any other role, such as assistant or agent, speaks for the system that is judged.
ASKING_ROLES = frozenset({"user", "system", "developer", "tool"})
# Parts that a judge of text cannot read.
MEDIA = frozenset({"image_url", "image", "input_image", "input_audio", "audio", "video_url", "file", "input_file"})


class Turn(NamedTuple):
    role: str
    # Its words, tool calls and tool results.
    text: str
    is_answer: bool = False


def _checked(messages: list[Message]) -> list[Message]:
    for place, message in enumerate(messages):
        if not isinstance(role := message.get("role"), str) or not role.strip():
            raise ValueError(f"turn {place} needs a role, such as user or assistant")
    try:
        # Stored content has its keys sorted, and a turn must read the same from there.
        messages = orjson.loads(orjson.dumps({"messages": messages}, option=orjson.OPT_SORT_KEYS))["messages"]
    except TypeError:
        raise ValueError("is nested too deeply, or holds too large a number") from None
    # An SDK's dump spells out every absent field, which must not make another item.
    return [{key: value for key, value in message.items() if value is not None} for message in messages]


Messages = Annotated[list[Message], Field(fail_fast=True, max_length=MAX_TURNS), AfterValidator(_checked)]


def answer_place(messages: list[Message]) -> int | None:
    places = reversed(range(len(messages)))
    return next((place for place in places if _role(messages[place]) not in ASKING_ROLES), None)


def user_texts(messages: list[Message]) -> list[str]:
    return [text_of(message) for message in messages if _role(message) == "user"]


def text_of(message: Message) -> str:
    return "\n".join(piece for piece in _pieces(message) if piece)


def speaker_of(message: Message) -> str:
    """The role as it was written, with the name or the tool call that the turn belongs to."""
    details = [_text(message[key]) for key in ("name", "tool_call_id") if message.get(key)]
    return f"{message['role']} ({', '.join(details)})" if details else message["role"]


def media_in(messages: list[Message]) -> list[str]:
    return sorted({part["type"] for message in messages for part in _listed(message.get("content")) if _is_media(part)})


def _role(message: Message) -> str:
    return message["role"].strip().lower()


def _pieces(message: Message) -> Iterator[str]:
    # Other formats keep a turn's words under these keys, and dropping them would judge an empty turn.
    for key in ("content", "parts", "text", "refusal"):
        yield from map(_part_text, _listed(message.get(key)))
    for key in ("tool_calls", "function_call"):
        yield from map(_call_text, _listed(message.get(key)))


def _part_text(part: Any) -> str:
    if _is_media(part):
        return f"[{part['type']}, not shown]"
    if isinstance(part, dict):
        for key in ("text", "refusal"):
            if isinstance(part.get(key), str) and ("type" in part or len(part) == 1):
                return part[key]
    return _text(part)


def _call_text(call: Any) -> str:
    function = call.get("function", call) if isinstance(call, dict) else None
    if not isinstance(function, dict) or not {"name", "arguments"} <= function.keys():
        return f"[tool call] {_text(call)}"
    title = f"tool call {_text(call['id'])}" if call.get("id") else "tool call"
    return f"[{title}] {_text(function['name'])}({_text(function['arguments'])})"


def _is_media(part: Any) -> bool:
    return isinstance(part, dict) and isinstance(part.get("type"), str) and part["type"] in MEDIA


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json_text(value)
