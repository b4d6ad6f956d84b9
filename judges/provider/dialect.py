"""Writes a chat request, and learns which parameters a model will not take."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from judges.provider.complaints import Complaint
from judges.provider.replies import Reply

MAX_TOKENS_GROWTH = 4
# Less than this cannot hold a verdict and its reason.
MIN_REPLY_TOKENS = 128
REMINDER = "\n\nAn earlier reply could not be read. Reply with only the JSON object, and only the allowed values."
# The words by which an error refuses each parameter.
CUES = {
    "max_tokens": ("max_completion_tokens",),
    "temperature": ("temperature",),
    "response_format": ("response_format", "json_"),
}


@dataclass(slots=True)
class Wording:
    """How one question is put. At temperature 0 an identical retry would fail identically."""

    system: str
    user: str
    schema: dict[str, Any]
    temperature: float
    max_tokens: int
    extra_body: Mapping[str, Any]
    tokens_factor: int = 1
    # What the model's context leaves for the reply, once the provider has said so.
    room: float = math.inf
    with_schema: bool = False
    is_repeat: bool = False
    # What this question does without, each with whether the provider surely refused it.
    dropped: dict[str, bool] = field(default_factory=dict)

    @property
    def reply_tokens(self) -> int:
        return int(min(self.max_tokens * self.tokens_factor, self.room))

    def reword_after(self, reply: Reply) -> None:
        looped_on_whitespace = len(reply.content) - len(reply.content.rstrip()) > 20
        if reply.is_cut_off and not looped_on_whitespace:
            self.tokens_factor = min(MAX_TOKENS_GROWTH, self.tokens_factor * 2)
        else:
            self.with_schema = not self.with_schema
            self.is_repeat = True

    def shorten_reply(self, complaint: Complaint) -> bool:
        """Returns whether the question may now fit the model's context."""
        self.room = complaint.room_for_reply(self.reply_tokens)
        return self.room >= MIN_REPLY_TOKENS

    def without_item(self) -> Self:
        return replace(self, user="There is nothing to judge. Reply at once with any valid JSON object.")

    def lengthened(self) -> Self:
        """A few tokens longer, and good only for having them counted."""
        return replace(self, user=f"{self.user} . .", room=1)


@dataclass(slots=True)
class Dialect:
    model: str
    refused: set[str] = field(default_factory=set)

    def request(self, wording: Wording) -> dict[str, Any]:
        refused = self.refused.union(wording.dropped)
        response_format: dict[str, Any] = {"type": "json_object"}
        if "json_schema" not in refused and (wording.with_schema or "json_object" in refused):
            schema = {"name": "verdict", "strict": True, "schema": wording.schema}
            response_format = {"type": "json_schema", "json_schema": schema}
        request = {
            "model": self.model,
            "messages": [
                {"role": "system", "content": wording.system},
                {"role": "user", "content": wording.user + REMINDER if wording.is_repeat else wording.user},
            ],
            "max_completion_tokens" if "max_tokens" in refused else "max_tokens": wording.reply_tokens,
        }
        if "temperature" not in refused:
            request["temperature"] = wording.temperature
        if response_format["type"] not in refused:
            request["response_format"] = response_format
        return {**request, **wording.extra_body}

    def adapt(self, wording: Wording, request: dict[str, Any], complaint: Complaint) -> bool:
        """Returns whether this question would now be put differently. No other is, until `remember`."""
        for parameter, cues in CUES.items():
            if parameter in request and parameter not in wording.extra_body and any(map(complaint.mentions, cues)):
                name = request[parameter]["type"] if parameter == "response_format" else parameter
                wording.dropped[name] = any(map(complaint.says, cues))
                return True
        return False

    def remember(self, wording: Wording) -> None:
        """Call it once the provider has taken the question, which shows that the changes were the cure."""
        self.refused.update(name for name, is_sure in wording.dropped.items() if is_sure)
