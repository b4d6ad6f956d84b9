"""The ASGI entrance: it bounds each body, then picks the fast path or ordinary Django.

Django's own ASGI handler holds a thread for each request in flight and hops to it for each middleware,
which is too dear for calls that wait seconds on a provider. So async views run straight on the event
loop, and everything else goes through the WSGI handler in a bounded pool of threads.
"""

import asyncio
import gc
import io
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any
from urllib.parse import quote_from_bytes

from a2wsgi import WSGIMiddleware
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpResponse
from django.urls import Resolver404, ResolverMatch, get_resolver

from eirel.problems import Problem
from eirel.request_ids import current_request_id, new_request_id
from eirel.web.errors import problem_response

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Hook = Callable[[], Awaitable[None]]

MEGABYTE = 2**20
BODY_LIMIT = 8 * MEGABYTE
THREADS = 12
ASCII = bytes(range(128))


class CallerLeft(Exception):
    pass


class Front:
    def __init__(self, wsgi: Any, *, body_limits: Mapping[str, int], on_startup: Hook, on_shutdown: Hook) -> None:
        self.ordinary: Any = WSGIMiddleware(wsgi, workers=THREADS)
        self.body_limits = body_limits
        self.on_startup = on_startup
        self.on_shutdown = on_shutdown

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.lifespan(receive, send)
        request_id = new_request_id()
        current_request_id.set(request_id)
        try:
            await self.route(scope, receive, send, (b"x-request-id", request_id.encode()))
        except Problem as problem:
            await respond(problem_response(problem, scope["path"]), send, (b"connection", b"close"))
        except CallerLeft:
            pass

    async def route(self, scope: Message, receive: Receive, send: Send, tag: tuple[bytes, bytes]) -> None:
        path = scope["path"]
        if "\0" in path or b"%00" in scope["query_string"]:
            raise Problem(400, "bad_request", "The address must not hold a NUL character.")
        if not scope["query_string"].isascii():
            scope["query_string"] = quote_from_bytes(scope["query_string"], ASCII).encode()
        limit = self.body_limits.get(path, BODY_LIMIT)
        declared = next((int(value) for name, value in scope["headers"] if name == b"content-length"), None)
        if declared and declared > limit:
            await discard_body(receive)
            raise too_large(limit)
        # A large body is left to its view, which checks the caller before it reads.
        body = None if declared and declared > BODY_LIMIT else await read_body(receive, limit)
        if body is not None and (match := loop_view(path)):
            request = ASGIRequest(scope, io.BytesIO())
            request._body = body
            return await respond(await match.func(request, **match.kwargs), send, tag)
        if body and declared is None:
            # Django reads a chunked body as empty.
            scope["headers"] = [*scope["headers"], (b"content-length", b"%d" % len(body))]

        async def receive_body() -> Message:
            return await receive() if body is None else {"type": "http.request", "body": body}

        async def send_tagged(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"].append(tag)
            await send(message)

        await self.ordinary(scope, receive_body, send_tagged)

    async def lifespan(self, receive: Receive, send: Send) -> None:
        await receive()
        loop_view("/")  # Imports every view before the first call.
        await self.on_startup()
        # What start-up built lives for ever, so the collector need not walk it again.
        gc.freeze()
        await send({"type": "lifespan.startup.complete"})
        await receive()
        await self.on_shutdown()
        await send({"type": "lifespan.shutdown.complete"})


@lru_cache(maxsize=256)
def loop_view(path: str) -> ResolverMatch | None:
    try:
        match = get_resolver().resolve(path)
    except Resolver404:
        return None
    return match if getattr(getattr(match.func, "cls", None), "view_is_async", False) else None


def too_large(limit: int) -> Problem:
    return Problem(413, "payload_too_large", f"The body is over this route's limit of {limit // MEGABYTE} MB.")


async def read_body(receive: Receive, limit: int) -> bytes:
    parts, size = [], 0
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise CallerLeft
        parts.append(message.get("body", b""))
        size += len(parts[-1])
        if size > limit:
            if message.get("more_body"):
                await discard_body(receive)
            raise too_large(limit)
        if not message.get("more_body"):
            return b"".join(parts)


async def discard_body(receive: Receive) -> None:
    """Most clients send all of a body before they read, and would see a reset in place of our answer."""
    with suppress(TimeoutError):
        async with asyncio.timeout(1):
            while (await receive()).get("more_body"):
                pass


async def respond(response: HttpResponse, send: Send, extra_header: tuple[bytes, bytes]) -> None:
    headers = [(name.encode(), value.encode("latin1")) for name, value in response.items()]
    await send({"type": "http.response.start", "status": response.status_code, "headers": [*headers, extra_header]})
    await send({"type": "http.response.body", "body": response.content})
