"""Errors that users are meant to read. The API shows them as RFC 9457 documents, commands as messages."""

from typing import NotRequired, Unpack

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from eirel.values.documents import Document
from eirel.values.request_ids import current_request_id, new_request_id


class Extensions(Document):
    enable_hint: NotRequired[str]
    """With `feature_absent`: the setting to change."""
    checks: NotRequired[dict[str, str]]
    """With `not_ready`: for each part, `ok` or what is wrong."""


class ProblemDocument(Extensions):
    """An RFC 9457 problem document."""

    type: str
    """The path of a page that explains the code."""
    title: str
    status: int
    detail: str
    """For people. It names the field at fault."""
    code: str
    """For programs: branch on this."""
    request_id: str
    """Also in the `X-Request-Id` header, and in this request's log lines."""


class Problem(Exception):
    def __init__(
        self, status: int, code: str, detail: str, *, retry_after: int | None = None, **extra: Unpack[Extensions]
    ) -> None:
        super().__init__(detail)
        self.status = status
        self.code = code
        self.detail = detail
        self.retry_after = retry_after
        self.extra = extra

    def document(self) -> ProblemDocument:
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
