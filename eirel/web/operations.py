"""How a view says what it takes and gives. The OpenAPI document is generated from these declarations."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Generic, Literal, TypeVar

import orjson
from django.http import HttpResponse, StreamingHttpResponse

from eirel.values.inputs import Input

Body = TypeVar("Body")
Handler = TypeVar("Handler", bound=Callable[..., Any])
Section = Literal["Judges", "Rubric judges", "Batches", "Annotation", "Evals", "Decisions", "Health"]

PROVIDER_PROBLEMS = ("provider_error", "judge_abstained", "provider_unavailable", "overloaded", "provider_timeout")


class Json(HttpResponse, Generic[Body]):
    media_type = "application/json"

    def __init__(self, document: Body, status: int = 200) -> None:
        super().__init__(orjson.dumps(document), self.media_type, status)


class JsonLines(StreamingHttpResponse, Generic[Body]):
    """`Body` is the type of one line. The chunks hold whole lines, already encoded."""

    media_type = "application/x-ndjson"

    def __init__(self, chunks: Iterable[bytes]) -> None:
        super().__init__(chunks, self.media_type)


class PlainText(HttpResponse):
    media_type = "text/plain"


@dataclass(frozen=True)
class Operation:
    """Decorates a view's `get` or `post`, and leaves it as it is.

    The rest is read from the view: the description is the method's docstring, the response is its return type,
    the path's parameters are its arguments, and who may call follows from the class's `scopes`.
    """

    section: Section
    id: str
    summary: str
    _: KW_ONLY
    request: type[Input] | None = None
    example: Mapping[str, Any] | None = None
    """A request that succeeds. The tests send it."""
    query: type[Input] | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    """The optional request headers, with what each means."""
    successes: Mapping[int, str] = field(default_factory=lambda: {200: "OK"})
    problems: tuple[str, ...] = ()
    """The codes that it can give, beyond those that follow from its body, path and scopes."""

    def __call__(self, handler: Handler) -> Handler:
        handler.operation = self  # type: ignore[attr-defined]
        return handler
