"""Errors that users are meant to read. The API shows them as RFC 9457 documents, commands as messages."""

from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from eirel.values.request_ids import current_request_id, new_request_id


class Problem(Exception):
    def __init__(self, status: int, code: str, detail: str, *, retry_after: int | None = None, **extra: Any) -> None:
        super().__init__(detail)
        self.status = status
        self.code = code
        self.detail = detail
        self.retry_after = retry_after
        self.extra = extra

    def document(self) -> dict[str, Any]:
        return {
            "type": f"/tt/api/problems/{self.code}",
            "title": self.code.replace("_", " ").capitalize(),
            "status": self.status,
            "detail": self.detail,
            "code": self.code,
            "request_id": current_request_id.get() or new_request_id(),
            **self.extra,
        }


class Invalid(Problem):
    """Bad input. The detail names the field or line."""

    def __init__(self, detail: str) -> None:
        super().__init__(400, "bad_request", detail)


class NotFound(Problem):
    def __init__(self, detail: str) -> None:
        super().__init__(404, "not_found", detail)


def describe(error: ValidationError) -> str:
    """Names each bad field and never quotes its value, which may be judged text."""
    faults = [
        f"{'.'.join(map(str, fault['loc']))[:200] or 'body'}: {_reason(fault)}"
        for fault in error.errors(include_url=False, include_input=False, include_context=False)[:5]
    ]
    return "; ".join(faults)


def _reason(fault: ErrorDetails) -> str:
    # Pydantic's own words would name one of our classes.
    return "Input should be an object" if fault["type"] == "model_type" else fault["msg"].removeprefix("Value error, ")
