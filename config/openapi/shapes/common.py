from typing import Any, Literal

from pydantic import BaseModel, ConfigDict
from pydantic_core import MISSING

# The default of a key that may be left out, which is not the same as null.
ABSENT: Any = MISSING


class Shape(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Checks(Shape):
    """Each is `ok`, or says what is wrong."""

    database: str
    worker: str
    provider: str


class Problem(Shape):
    """An RFC 9457 problem document."""

    type: str
    title: str
    status: int
    detail: str
    """For people. It names the field at fault."""
    code: str
    """For programs: branch on this."""
    request_id: str
    """Also in the `X-Request-Id` header, and in this request's log lines."""
    enable_hint: str = ABSENT
    """With `feature_absent`: the setting to change."""
    checks: Checks = ABSENT
    """With `not_ready`."""


class Health(Shape):
    status: Literal["ok"]
    judge_model: str
    rubric_version: str


class Readiness(Shape):
    status: Literal["ok"]
    checks: Checks


class Rejection(Shape):
    index: int
    """The row's position in the request, from 0."""
    req_id: str | None
    reason: str


class Receipt(Shape):
    """Each row stands or falls alone."""

    accepted: int
    rejected: list[Rejection]
