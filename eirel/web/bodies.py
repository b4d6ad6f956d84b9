"""A request's body as it arrives. Little of it is held, or even taken, before its sender has been checked."""

import asyncio
import io
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from django.core.exceptions import BadRequest, RequestDataTooBig

from eirel.values.problems import Problem

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]

MEGABYTE = 2**20
BODY_LIMIT = 8 * MEGABYTE
# The most of a refused body that is thrown away, so that its sender can read why. The largest batch fits.
COURTESY_LIMIT = 64 * MEGABYTE
IDLE_SECONDS = 30


class CallerLeft(BadRequest):
    """Raised so that part of a body is never taken for all of it."""


class TooLarge(RequestDataTooBig):
    """Of Django's own kind, which it answers wherever the body is read."""


class Body:
    def __init__(self, receive: Receive, declared: int | None, limit: int) -> None:
        self.receive = receive
        self.declared = declared
        self.limit = limit
        self.size = 0
        self.has_more = declared != 0

    @property
    def is_oversize(self) -> bool:
        return (self.declared or self.size) > self.limit

    def too_large(self) -> Problem:
        return Problem(413, "payload_too_large", f"The body is over this route's limit of {self.limit // MEGABYTE} MB.")

    async def read_start(self) -> bytes:
        """All of an ordinary body. Of a larger one, only what it takes to know that it is larger."""
        # Joining a list of parts would hold the body twice.
        start = io.BytesIO()
        while self.has_more and (self.declared or self.size) <= BODY_LIMIT:
            start.write(await self._next_part())
        return start.getvalue()

    async def read(self) -> bytes:
        """The next part, for a view that has checked the caller."""
        part = await self._next_part()
        if self.is_oversize:
            raise TooLarge(self.too_large().detail)
        return part

    async def discard(self, up_to: float = float("inf")) -> None:
        """Most clients send all of a body before they read, and would see a reset in place of our answer."""
        with suppress(TimeoutError, CallerLeft):
            async with asyncio.timeout(1):
                while self.has_more and self.size <= up_to:
                    await self._next_part()

    async def turn_away(self) -> None:
        if self.has_more and (self.declared or 0) <= COURTESY_LIMIT:
            await self.discard(COURTESY_LIMIT)

    async def discard_all(self) -> None:
        with suppress(TimeoutError):
            while self.has_more:
                async with asyncio.timeout(IDLE_SECONDS):
                    await self._next_part()

    async def _next_part(self) -> bytes:
        message = await self.receive()
        part = message.get("body", b"")
        self.size += len(part)
        # The server tells of the end in a message of its own, which costs as much as the body's.
        self.has_more = message.get("more_body", False) and self.size != self.declared
        if message["type"] == "http.disconnect":
            raise CallerLeft
        return part
