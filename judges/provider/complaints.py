"""Reads what a provider's error says of itself. An error can quote the judged text, which must decide nothing."""

import re
from dataclasses import dataclass, field
from typing import Any, Self

MAX_MESSAGE = 2000

# Codes and types, which only the provider can write. The numbers are Z.ai's.
CODES = {
    "insufficient_quota": "no_credit",
    "billing_error": "no_credit",
    "1113": "no_credit",
    "invalid_api_key": "bad_key",
    "model_not_found": "unknown_model",
    "1211": "unknown_model",
    "content_filter": "moderated",
    "content_policy_violation": "moderated",
    "1301": "moderated",
    "context_length_exceeded": "too_long",
    "exceed_context_size_error": "too_long",
    "1261": "too_long",
}
STATUSES = {
    401: "bad_key",
    402: "no_credit",
    404: "unknown_model",
    408: "provider_error",
    409: "provider_error",
    413: "too_long",
    429: "rate_limited",
    503: "unavailable",
    529: "unavailable",
}
# Anthropic, Gemini and OpenRouter tell these from any other 400 only by their words.
ACCOUNT_PHRASES = {
    "credit balance is too low": "no_credit",
    "pass a valid api key": "bad_key",
    "api key not valid": "bad_key",
    "api key expired": "bad_key",
    "not a valid model": "unknown_model",
    "model not found": "unknown_model",
}
TOO_LONG = re.compile(
    r"context[ _](length|size|window|limit)|too long|max(imum)? (model )?length|too many tokens"
    r"|maximum number of tokens|tokens'? is too large"
)
NAMES_THE_REPLY = re.compile(r"max_(completion_)?tokens|(the|for) completion|output tokens")
CONTEXT_SIZE = re.compile(r"context length (?:is|of) (\d{1,9})")
PROMPT_SIZE = re.compile(r"(\d{1,9}) (?:input tokens|in the messages|tokens from the input)")


@dataclass(frozen=True, slots=True)
class Complaint:
    # An HTTP status, or what stood for one in the error body of a 200.
    status: int | None = None
    codes: tuple[str, ...] = ()
    parameter: str = ""
    message: str = field(default="", repr=False)
    prompt: str = field(default="", repr=False)

    @classmethod
    def read(cls, status: int | None, body: Any, prompt: str) -> Self:
        if isinstance(body, list) and body:  # Gemini
            body = body[0]
        error = (body.get("error") or body.get("detail") or body) if isinstance(body, dict) else body
        if not isinstance(error, dict):
            error = {"message": error}
        codes = [str(code) for key in ("code", "type") if isinstance(code := error.get(key), str | int)]
        if isinstance(metadata := error.get("metadata"), dict) and "flagged_input" in metadata:  # OpenRouter
            codes.append("content_filter")
        if status is None and isinstance(error.get("code"), int):
            status = error["code"]
        parameter, message = (text if isinstance(text := error.get(key), str) else "" for key in ("param", "message"))
        return cls(status, tuple(codes), parameter, message[:MAX_MESSAGE].lower(), prompt)

    @property
    def failure_name(self) -> str:
        # OpenAI's words for one request that is over the whole minute's allowance. Waiting cannot help it.
        if self.status == 429 and self.message.startswith("request too large"):
            return "too_long"
        if name := next(filter(None, map(CODES.get, self.codes)), None) or STATUSES.get(self.status or 0):
            return name
        if not 400 <= (self.status or 0) < 500:
            return "provider_error"
        if name := next((name for phrase, name in ACCOUNT_PHRASES.items() if self.says(phrase)), None):
            return name
        return "too_long" if TOO_LONG.search(self.message) else "rejected"

    def mentions(self, words: str) -> bool:
        return words in self.parameter or words in self.message

    def says(self, words: str) -> bool:
        """Whether it mentions them of its own accord: they cannot be quoted from the prompt."""
        return words in self.parameter or (words in self.message and words not in self.prompt.lower())

    def room_for_reply(self, asked: int) -> int:
        """The tokens to ask for next, where the prompt may fit but not with a reply as long as `asked`."""
        if not NAMES_THE_REPLY.search(self.message):
            return 0
        context, prompt = CONTEXT_SIZE.search(self.message), PROMPT_SIZE.search(self.message)
        # After "at least", the prompt's size is only what the server counted before it gave up.
        if context and prompt and "at least" not in self.message and (room := int(context[1]) - int(prompt[1])) < asked:
            return room
        return asked // 2
