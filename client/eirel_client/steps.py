"""What the client does, as steps that do no I/O themselves, so that it is written once for sync and async."""

import json
import random
from collections.abc import Callable, Coroutine, Generator, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import wraps
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, TypeVar, overload

import httpx

from eirel_client.errors import NoAnswer, Problem

Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")

# The API says that a call which it answers with one of these can be repeated.
TRANSIENT = {502, 503, 504}
NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
MAX_PAUSE_SECONDS = 60


@dataclass(frozen=True)
class Send:
    """It is answered with the response, or with the error that took its place."""

    method: str
    path: str
    body: Mapping[str, Any] | None = None
    query: Mapping[str, Any] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)

    def request_for(self, http: httpx.Client | httpx.AsyncClient) -> httpx.Request:
        query = {
            name: _written(value) if isinstance(value, date) else value
            for name, value in self.query.items()
            if value is not None
        }
        content = None if self.body is None else as_json(self.body)
        headers = {"Content-Type": "application/json", **self.headers}
        return http.build_request(self.method, self.path, content=content, params=query, headers=headers)


@dataclass(frozen=True)
class Pause:
    seconds: float


Steps = Generator[Send | Pause, Any, Result]


def as_json(value: Any) -> str:
    """In ASCII. httpx's own encoding raises on half an emoji, which the judges take."""
    return json.dumps(value, default=_written, separators=(",", ":"))


def _written(value: Any) -> str:
    if isinstance(value, date):
        return value.isoformat()
    raise TypeError(f"{type(value).__name__} cannot be sent as JSON")


def exchange(send: Send, retries: int) -> Steps[httpx.Response]:
    """Returns a success, or raises the last failure."""
    attempt = 0
    while True:
        answer: httpx.Response | httpx.RequestError = yield send
        if isinstance(answer, httpx.Response) and answer.is_success:
            return answer
        if attempt >= retries or not _may_repeat(send, answer):
            raise _failure(send, answer) from (answer if isinstance(answer, Exception) else None)
        asked = answer.headers.get("Retry-After", "") if isinstance(answer, httpx.Response) else ""
        seconds = int(asked) if asked.isdecimal() else 0.5 * 2 ** min(attempt, 10)
        # Spread out, so that callers who failed together do not come back together.
        yield Pause(min(seconds, MAX_PAUSE_SECONDS) * random.uniform(1, 1.25))
        attempt += 1


def _is_problem(response: httpx.Response) -> bool:
    return bool(response.headers.get("Content-Type", "").startswith("application/problem+json"))


def _may_repeat(send: Send, answer: httpx.Response | httpx.RequestError) -> bool:
    # With no word from the service, a call may have been recorded, and a second one would count twice.
    is_idempotent = send.method == "GET" or "Idempotency-Key" in send.headers
    if isinstance(answer, httpx.Response):
        return answer.status_code in TRANSIENT and (_is_problem(answer) or is_idempotent)
    return is_idempotent or isinstance(answer, NEVER_SENT)


def _failure(send: Send, answer: httpx.Response | httpx.RequestError) -> Problem | NoAnswer:
    if not isinstance(answer, httpx.Response):
        return NoAnswer(f"{send.method} {answer.request.url}: {answer!r}")
    if _is_problem(answer):
        return Problem(answer.json())
    moved = f", to {answer.headers['Location']}" if answer.has_redirect_location else ""
    return NoAnswer(f"{send.method} {answer.request.url}: {answer.status_code} {answer.reason_phrase}{moved}")


class Blocking(Protocol):
    def _run(self, steps: Steps[Result]) -> Result: ...

    def __enter__(self) -> Any: ...


class Awaiting(Protocol):
    async def _run(self, steps: Steps[Result]) -> Result: ...

    async def __aenter__(self) -> Any: ...


class Method(Generic[Arguments, Result]):
    """Makes steps into a method, which is plain on `Client` and awaited on `AsyncClient`."""

    def __init__(self, steps: Callable[Concatenate[Any, Arguments], Steps[Result]]) -> None:
        self.steps = steps

    @overload
    def __get__(self, client: Blocking, owner: type) -> Callable[Arguments, Result]: ...
    @overload
    def __get__(self, client: Awaiting, owner: type) -> Callable[Arguments, Coroutine[Any, Any, Result]]: ...
    def __get__(self, client: Any, owner: type) -> Any:
        @wraps(self.steps)
        def run(client: Any, /, *args: Any, **kwargs: Any) -> Any:
            return client._run(self.steps(client, *args, **kwargs))

        return run.__get__(client, owner)
