"""Writes a chat request, and learns which parameters a model will not take."""

from dataclasses import dataclass, field
from typing import Any

from django.conf import settings

from judges.provider.replies import Reply

MAX_TOKENS_GROWTH = 4
REMINDER = "\n\nAn earlier reply could not be read. Reply with only the JSON object, and only the allowed values."


@dataclass(slots=True)
class Wording:
    """How one question is put. At temperature 0 an identical retry would fail identically."""

    system: str
    user: str
    schema: dict[str, Any]
    temperature: float
    tokens_factor: int = 1
    with_schema: bool = False
    is_repeat: bool = False

    def reword_after(self, reply: Reply) -> None:
        looped_on_whitespace = len(reply.content) - len(reply.content.rstrip()) > 20
        if reply.is_cut_off and not looped_on_whitespace:
            self.tokens_factor = min(MAX_TOKENS_GROWTH, self.tokens_factor * 2)
        else:
            self.with_schema = not self.with_schema
            self.is_repeat = True


@dataclass(slots=True)
class Dialect:
    model: str
    refused: set[str] = field(default_factory=set)

    def request(self, wording: Wording) -> dict[str, Any]:
        response_format: dict[str, Any] = {"type": "json_object"}
        if "json_schema" not in self.refused and (wording.with_schema or "json_object" in self.refused):
            schema = {"name": "verdict", "strict": True, "schema": wording.schema}
            response_format = {"type": "json_schema", "json_schema": schema}
        request = {
            "model": self.model,
            "messages": [
                {"role": "system", "content": wording.system},
                {"role": "user", "content": wording.user + REMINDER if wording.is_repeat else wording.user},
            ],
            "max_completion_tokens" if "max_tokens" in self.refused else "max_tokens": (
                settings.JUDGE_MAX_TOKENS * wording.tokens_factor
            ),
        }
        if "temperature" not in self.refused:
            request["temperature"] = wording.temperature
        if response_format["type"] not in self.refused:
            request["response_format"] = response_format
        return request | settings.JUDGE_EXTRA_BODY

    def adapt(self, request: dict[str, Any], complaint: str) -> bool:
        """Returns whether the same question would now be put differently."""
        if "max_completion_tokens" in complaint and "max_tokens" in request:
            parameter = "max_tokens"
        elif "temperature" in complaint and "temperature" in request:
            parameter = "temperature"
        elif "response_format" in request and any(word in complaint for word in ("response_format", "json_")):
            parameter = "response_format"
        else:
            return False
        if parameter in settings.JUDGE_EXTRA_BODY:
            return False
        self.refused.add(request[parameter]["type"] if parameter == "response_format" else parameter)
        return True
