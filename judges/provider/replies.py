"""Finds the verdict in a chat completion, wherever a reasoning model has put it, and never guesses one."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from judges.provider.failures import JudgeFailure, failure_of

OBJECT_START = re.compile(r'\{\s*"')
# More than this is no verdict, and comparing each with the prompt would take long.
MAX_OBJECTS = 50


@dataclass(frozen=True, slots=True)
class Reply:
    content: str
    reasoning: str
    finish_reason: str
    declined: bool

    @property
    def is_cut_off(self) -> bool:
        return self.finish_reason == "length"

    @property
    def transcript(self) -> str:
        return f"<think>{self.reasoning}</think>{self.content}" if self.reasoning else self.content


def read_completion(body: Any) -> Reply:
    """Raises for a 200 that is really an error."""
    choices = body.get("choices") if isinstance(body, dict) else None
    choice = choices[0] if isinstance(choices, list) and choices and isinstance(choices[0], dict) else {}
    if error := choice.get("error") or (isinstance(body, dict) and body.get("error")):
        raise failure_of(error.get("code") if isinstance(error, dict) else None, str(error))
    message, finish_reason = choice.get("message"), choice.get("finish_reason") or "stop"
    if not isinstance(message, dict) or finish_reason in ("error", "abort"):
        raise JudgeFailure("provider_error")
    return Reply(
        _text(message.get("content")),
        _text(message.get("reasoning_content") or message.get("reasoning")),
        str(finish_reason),
        bool(message.get("refusal")) or finish_reason == "content_filter",
    )


def verdict_object(reply: Reply, keys: Collection[str], prompt: str) -> dict[str, Any] | None:
    """The one object that is the judge's own answer. `keys` are the ones that such an object can have."""
    if reply.is_cut_off or reply.declined:
        return None
    if not reply.content.strip():
        return _whole_object(reply.reasoning)
    if (whole := _whole_object(reply.content)) is not None:
        return whole
    answer = reply.content.rpartition("</think>")[2]
    if (whole := _whole_object(answer)) is not None:
        return whole
    if "<think>" in answer:
        return None
    found = [(value, source) for value, source in _objects_in(answer) if value is None or value.keys() & keys]
    # An object that also stands in the prompt is the candidate's, quoted.
    own = [value for value, source in found if value is None or "".join(source.split()) not in "".join(prompt.split())]
    return own[0] if own and all(value == own[0] for value in own) else None


def _text(content: Any) -> str:
    if isinstance(content, list):
        parts = (part.get("text") for part in content if isinstance(part, dict) and part.get("type") == "text")
        return "".join(part for part in parts if isinstance(part, str))
    return content if isinstance(content, str) else ""


def _unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs) and any(value[key] != given for key, given in pairs):
        raise ValueError("one key with two values")
    return value


_decoder = json.JSONDecoder(object_pairs_hook=_unambiguous, strict=False)


def _whole_object(text: str) -> dict[str, Any] | None:
    text = text.strip()
    if text.startswith("```") and text.endswith("```"):
        text = text[3:-3].removeprefix("json").strip()
    try:
        value = _decoder.decode(text)
    except (RecursionError, ValueError):
        return None
    return value if isinstance(value, dict) else None


def _objects_in(text: str) -> Iterator[tuple[dict[str, Any] | None, str]]:
    """Each object with its source. A broken one comes as None: it may have been the real verdict."""
    position = 0
    for _ in range(MAX_OBJECTS):
        if not (start := OBJECT_START.search(text, position)):
            return
        try:
            value, position = _decoder.raw_decode(text, start.start())
        except (RecursionError, ValueError):
            break
        yield value, text[start.start() : position]
    yield None, ""
