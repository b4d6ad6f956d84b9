"""Finds the verdict in a chat completion, wherever a reasoning model has put it, and never guesses one."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from judges.provider.complaints import Complaint
from judges.provider.failures import JudgeFailure

OBJECT_START = re.compile(r'\{\s*"')
# More than this is no verdict, and comparing each with the prompt would take long.
MAX_OBJECTS = 50
END_OF_THOUGHT = "</think>"
# Finish reasons after which there is no reply, whatever the content holds.
FAILED_FINISHES = {
    "error": "provider_error",
    "abort": "provider_error",
    "network_error": "provider_error",
    "content_filter": "moderated",
    "sensitive": "moderated",
    "model_context_window_exceeded": "too_long",
}


@dataclass(frozen=True, slots=True)
class Reply:
    content: str
    reasoning: str
    finish_reason: str
    declined: bool
    # As the provider counted them, or 0.
    prompt_tokens: int = 0
    is_from_ollama: bool = False

    @property
    def is_cut_off(self) -> bool:
        return self.finish_reason == "length"

    @property
    def transcript(self) -> str:
        return f"<think>{self.reasoning}</think>{self.content}" if self.reasoning else self.content


def read_completion(body: Any, prompt: str = "") -> Reply:
    """Raises for a 200 that is really an error."""
    if not isinstance(body, dict):
        raise JudgeFailure("provider_error")
    choices = body.get("choices")
    choice = choices[0] if isinstance(choices, list) and choices and isinstance(choices[0], dict) else {}
    if error := choice.get("error") or body.get("error"):
        raise JudgeFailure.of(Complaint.read(None, {"error": error}, prompt))
    # Gemini adds its own reason after a colon.
    message, finish_reason = choice.get("message"), str(choice.get("finish_reason") or "stop").partition(":")[0]
    if finish_reason in FAILED_FINISHES or not isinstance(message, dict):
        raise JudgeFailure(FAILED_FINISHES.get(finish_reason, "provider_error"))
    counted = usage.get("prompt_tokens") if isinstance(usage := body.get("usage"), dict) else None
    return Reply(
        _text(message.get("content")),
        _text(message.get("reasoning_content") or message.get("reasoning")),
        finish_reason,
        bool(message.get("refusal")) or finish_reason == "refusal",
        counted if isinstance(counted, int) else 0,
        body.get("system_fingerprint") == "fp_ollama",
    )


def verdict_object(reply: Reply, keys: Collection[str], prompt: str) -> dict[str, Any] | None:
    """The one object that is the judge's own answer. `keys` are the ones that such an object can have."""
    if reply.is_cut_off or reply.declined:
        return None
    if not reply.content.strip():
        return _whole_object(reply.reasoning)
    if (whole := _whole_object(reply.content)) is not None:
        return whole
    # A server that looks for the end of the reasoning also finds the tag inside a verdict's string.
    if (whole := _whole_object(reply.reasoning + END_OF_THOUGHT + reply.content)) is not None:
        return whole
    answer = _after_reasoning(reply.content)
    if (whole := _whole_object(answer)) is not None:
        return whole
    objects = list(_objects_in(answer))
    if answer.count("<think>") > sum(source.count("<think>") for _, source in objects):
        return None
    found = [(value, source) for value, source in objects if value is None or value.keys() & keys]
    # An object that also stands in the prompt is the candidate's, quoted.
    own = [value for value, source in found if value is None or "".join(source.split()) not in "".join(prompt.split())]
    return own[0] if own and all(value == own[0] for value in own) else None


def _after_reasoning(content: str) -> str:
    """What follows the last closing tag that is not part of a string in an object."""
    tag = content.rfind(END_OF_THOUGHT)
    starts = [match.start() for match in OBJECT_START.finditer(content, 0, max(0, tag))]
    for start in reversed(starts[-MAX_OBJECTS:]):
        with suppress(RecursionError, ValueError):
            if start < tag < _decoder.raw_decode(content, start)[1]:
                tag = content.rfind(END_OF_THOUGHT, 0, start)
    return content if tag < 0 else content[tag + len(END_OF_THOUGHT) :]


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
