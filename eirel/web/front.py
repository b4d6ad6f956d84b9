"""The ASGI entrance: it bounds each body, then picks the fast path or ordinary Django.

Django's own ASGI handler holds a thread for each request in flight and hops to it for each middleware,
which is too dear for calls that wait seconds on a provider. So async views run straight on the event
loop, and everything else goes through the WSGI handler in a bounded pool of threads.
"""

import io
import re
from collections.abc import Awaitable, Callable, Mapping
from functools import lru_cache, partial
from typing import Any
from urllib.parse import quote_from_bytes

from a2wsgi import WSGIMiddleware
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpResponse
from django.urls import Resolver404, ResolverMatch, get_resolver

from eirel.runtime.interpreter import tune_interpreter
from eirel.values.problems import Invalid, Problem
from eirel.values.request_ids import current_request_id, new_request_id
from eirel.web.bodies import BODY_LIMIT, Body, CallerLeft, Message, Receive
from eirel.web.errors import problem_response

Send = Callable[[Message], Awaitable[None]]
Header = tuple[bytes, bytes]
Hook = Callable[[], Awaitable[None]]

THREADS = 12
BOUNDARY = re.compile(rb';\s*boundary=("[^";]*"|[^";]*)', re.IGNORECASE)
WHOLE_BODY = "eirel.whole_body"
ASCII = bytes(range(128))


class Front:
    def __init__(
        self, wsgi: Any, *, lean_urls: str, body_limits: Mapping[str, int], on_startup: Hook, on_shutdown: Hook
    ) -> None:
        self.ordinary: Any = WSGIMiddleware(partial(with_held_body, wsgi), workers=THREADS)
        # Ordinary Django loads its URLs, and NumPy with them, only when it is first called.
        self.lean_urls = lean_urls
        self.body_limits = body_limits
        self.on_startup = on_startup
        self.on_shutdown = on_shutdown

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.lifespan(receive, send)
        request_id = new_request_id()
        current_request_id.set(request_id)
        tag = (b"x-request-id", request_id.encode())
        try:
            await self.route(scope, receive, send, tag)
        except Problem as problem:
            await respond(problem_response(problem, scope["path"]), send, tag, (b"connection", b"close"))
        except CallerLeft:
            pass

    async def route(self, scope: Message, receive: Receive, send: Send, tag: Header) -> None:
        path = scope["path"]
        tidy_address(scope)
        body = Body(receive, tidy_headers(scope), self.body_limits.get(path, BODY_LIMIT))
        start = await body.read_start()
        match = loop_view(self.lean_urls, path)
        if body.is_oversize and not (match and match.func.cls.answers_oversize):  # type: ignore[attr-defined]
            await body.discard()
            raise body.too_large()
        if match is None:
            return await self.hand_over(scope, body, start, send, tag)
        request: Any = ASGIRequest(scope, io.BytesIO())
        request._body, request.is_oversize = b"" if body.is_oversize else start, body.is_oversize
        # Past the wrappers of `as_view`, which prepare only what `dispatch` does not use.
        response = await match.func.cls().dispatch(request, **match.kwargs)  # type: ignore[attr-defined]
        if body.has_more:
            await (body.discard_all() if response.status_code == 200 else body.turn_away())
        await respond(response, send, tag)

    async def hand_over(self, scope: Message, body: Body, start: bytes, send: Send, tag: Header) -> None:
        """The rest of a large body is left to its view, which checks the caller before it reads."""
        if start and body.declared is None:
            # Django reads a chunked body as empty. Told more than it may be, it reads to the end or the limit.
            scope["headers"].append((b"content-length", b"%d" % (body.limit + 1 if body.has_more else len(start))))
        held = [start]
        if not body.has_more:
            scope[WHOLE_BODY] = held.pop()

        async def receive() -> Message:
            return {
                "type": "http.request",
                "body": held.pop() if held else await body.read(),
                "more_body": body.has_more,
            }

        async def send_tagged(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"].append(tag)
                await body.turn_away()
            await send(message)

        await self.ordinary(scope, receive, send_tagged)

    async def lifespan(self, receive: Receive, send: Send) -> None:
        await receive()
        loop_view(self.lean_urls, "/")  # Imports the lean views before the first call.
        await self.on_startup()
        tune_interpreter()
        await send({"type": "lifespan.startup.complete"})
        await receive()
        await self.on_shutdown()
        await send({"type": "lifespan.shutdown.complete"})


def with_held_body(wsgi: Any, environ: dict[str, Any], start_response: Any) -> Any:
    """The bridge would fetch it from the event loop, and copy it three times."""
    if (body := environ["asgi.scope"].pop(WHOLE_BODY, None)) is not None:
        environ["wsgi.input"] = io.BytesIO(body)
    return wsgi(environ, start_response)


@lru_cache(maxsize=256)
def loop_view(urls: str, path: str) -> ResolverMatch | None:
    try:
        match = get_resolver(urls).resolve(path)
    except Resolver404:
        return None
    return match if getattr(getattr(match.func, "cls", None), "view_is_async", False) else None


def tidy_address(scope: Message) -> None:
    # PostgreSQL cannot be asked about text that holds one.
    if "\0" in scope["path"]:
        raise Invalid("path: must not hold a NUL character")
    if query := scope["query_string"]:
        if b"%00" in query:
            raise Invalid("query: must not hold a NUL character")
        scope["query_string"] = quote_from_bytes(query, ASCII).encode()


def tidy_headers(scope: Message) -> int | None:
    """Returns the body's declared length."""
    declared, headers = None, []
    for name, value in scope["headers"]:
        if name == b"content-length":
            declared = int(value)
        elif name == b"content-type" and b";" in value:
            value = without_charset(value)
        elif name == b"cookie":
            # Django would read this escape as a NUL, and ask the database for such a session.
            value = value.replace(rb"\000", b"?")
        headers.append((name, value))
    scope["headers"] = headers
    return declared


def without_charset(content_type: bytes) -> bytes:
    """All that we read is UTF-8, and an odd charset makes Django raise before any handler can answer."""
    boundary = BOUNDARY.search(content_type)
    return content_type.partition(b";")[0] + (boundary[0] if boundary else b"")


async def respond(response: HttpResponse, send: Send, *extra: Header) -> None:
    headers = [(name.encode(), value.encode("latin1")) for name, value in response.items()]
    await send({"type": "http.response.start", "status": response.status_code, "headers": [*headers, *extra]})
    await send({"type": "http.response.body", "body": response.content})
