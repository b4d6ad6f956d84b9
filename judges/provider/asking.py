"""Puts one question to a model until it has a verdict or a reason to stop."""

import asyncio
import logging
import math
import random
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from django.conf import settings

from eirel.runtime.descriptors import make_room_for_sockets
from judges.provider.cut_prompts import is_surely_cut, may_be_cut
from judges.provider.dialect import Dialect, Wording
from judges.provider.failures import JudgeFailure
from judges.provider.limiter import Limiter
from judges.provider.prices import Meter
from judges.provider.replies import Reply, read_completion, verdict_object
from judges.provider.stagger import Stagger

logger = logging.getLogger(__name__)

T = TypeVar("T")

MAX_WAITING = 4096
FIRST_BACKOFF_SECONDS = 0.1
MAX_BACKOFF_SECONDS = 4
# A live call's last attempt begins this long before its deadline.
LAST_TRY_SECONDS = 0.5
REFUSALS = {"rate_limited", "unavailable"}
SPOILED = {"unreadable", "cut_off"}
# How long work that nobody is waiting for outlasts a provider that answers nothing.
OUTAGE_SECONDS = 90
# Background work settles below a full provider's capacity, which leaves the rest to live calls.
BACKGROUND_SHARE = 0.8
ALERT_EVERY_SECONDS = 60


@dataclass(frozen=True, slots=True)
class TimeLimit:
    """A live call has one deadline. Background work has none, and runs until it is told to stop."""

    deadline: float = math.inf
    stop: threading.Event | None = None

    @classmethod
    def for_live_call(cls) -> "TimeLimit":
        # The caller's own timeout is the same setting, and it retries a 504 but not a timeout.
        timeout = settings.JUDGE_TIMEOUT_SECONDS
        return cls(time.monotonic() + timeout - min(1.0, timeout * 0.15))

    @property
    def is_live(self) -> bool:
        return self.stop is None

    @property
    def is_stopped(self) -> bool:
        return self.stop is not None and self.stop.is_set()

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()


class Provider:
    """What the calls on one event loop share."""

    def __init__(self) -> None:
        # The SDK takes a second to import, which commands that call no provider need not pay.
        from judges.provider.client import Client  # noqa: PLC0415

        make_room_for_sockets()
        self.client = Client()
        self.limiter = Limiter(settings.JUDGE_CONCURRENCY)
        self.stagger = Stagger()
        self.dialects: dict[str, Dialect] = {}
        # When the latest call that got an answer was sent.
        self.last_working = -math.inf
        self._alerted: dict[str, float] = {}

    def alert(self, failure: JudgeFailure) -> None:
        if time.monotonic() - self._alerted.get(failure.name, -math.inf) > ALERT_EVERY_SECONDS:
            self._alerted[failure.name] = time.monotonic()
            logger.log(logging.ERROR if failure.kind.pauses else logging.WARNING, "%s", failure.detail)


_providers: dict[asyncio.AbstractEventLoop, Provider] = {}


def current_provider() -> Provider:
    if not settings.JUDGE_BASE_URL:
        raise JudgeFailure("not_configured")
    loop = asyncio.get_running_loop()
    if loop not in _providers:
        _providers[loop] = Provider()
    return _providers[loop]


async def warm_up() -> None:
    """Builds the client and fetches the prices before the first call needs them."""
    if settings.JUDGE_BASE_URL:
        current_provider()


async def close_provider() -> None:
    if provider := _providers.pop(asyncio.get_running_loop(), None):
        await provider.client.close()


class Question(Generic[T]):
    """`read` turns the model's object into a result, or into something false if it is not a valid one."""

    def __init__(
        self, model: str, wording: Wording, read: Callable[[dict[str, Any]], T], meter: Meter, time_limit: TimeLimit
    ) -> None:
        self.provider = current_provider()
        self.dialect = self.provider.dialects.setdefault(model, Dialect(model))
        self.wording = wording
        self.read = read
        self.meter = meter
        self.time_limit = time_limit
        self.failures: Counter[str] = Counter()
        self.failing_since = math.inf
        self.last_failure = ""
        self.last_spoiled = ""

    async def ask(self) -> T:
        limiter = self.provider.limiter
        if limiter.waiting >= MAX_WAITING and self.time_limit.is_live:
            raise JudgeFailure("overloaded")
        while True:
            await self._take_slot()
            try:
                await self.provider.stagger.enter()
                return await self._attempt()
            except JudgeFailure as failure:
                if (pause := self._pause_after(failure)) is None:
                    self.provider.alert(failure)
                    if failure.name == "timeout" and self.time_limit.is_live and self.last_spoiled:
                        # The judge spent the time on replies that it spoiled, which is no outage.
                        raise JudgeFailure(self.last_spoiled) from None
                    raise
                # The slot is kept meanwhile, or the next call would take it and be refused in turn.
                # But an item that fails while others are answered must not hold them up.
                if failure.name in REFUSALS or self.provider.last_working < self.failing_since:
                    await self._sleep(pause)
                    continue
            finally:
                limiter.release()
            await self._sleep(pause)

    async def _take_slot(self) -> None:
        limiter = self.provider.limiter
        if limiter.has_room or not self.time_limit.is_live:
            return await limiter.acquire(is_retry=bool(self.last_failure))
        try:
            async with asyncio.timeout(self.time_limit.seconds_left):
                await limiter.acquire(is_retry=bool(self.last_failure))
        except TimeoutError:
            raise JudgeFailure(self.last_failure or "overloaded") from None

    async def _attempt(self) -> T:
        wording = self.wording
        reply = await self._negotiate()
        self.dialect.remember(wording)
        self.meter.transcript = reply.transcript
        if is_surely_cut(reply, wording) or (may_be_cut(reply, wording) and await self._is_count_stuck(reply)):
            raise JudgeFailure("prompt_cut")
        found = verdict_object(reply, wording.schema["properties"], wording.user)
        if found is not None and (result := self.read(found)):
            return result
        self.meter.unreadable_replies += 1
        if reply.is_cut_off and wording.reply_tokens == wording.room:
            raise JudgeFailure("too_long")  # The context has no room for a longer reply.
        wording.reword_after(reply)
        raise JudgeFailure("declined" if reply.declined else "cut_off" if reply.is_cut_off else "unreadable")

    async def _negotiate(self) -> Reply:
        """Changes the request for as long as the provider says what is wrong with it."""
        wording = self.wording
        while True:
            request = self.dialect.request(wording)
            try:
                return await self._exchange(request)
            except JudgeFailure as failure:
                if failure.name == "too_long" and wording.shorten_reply(failure.complaint):
                    continue
                if failure.name != "rejected":
                    raise
                if not self.dialect.adapt(wording, request, failure.complaint):
                    break
        if wording.tokens_factor > 1:
            raise JudgeFailure("too_long")  # The model cannot give a reply as long as this item needs.
        # Is it the item, or would any request be rejected? One without the item tells.
        await self._exchange(self.dialect.request(wording.without_item()))
        raise JudgeFailure("item_rejected")

    async def _is_count_stuck(self, reply: Reply) -> bool:
        longer = await self._exchange(self.dialect.request(self.wording.lengthened()))
        return longer.prompt_tokens <= reply.prompt_tokens

    async def _exchange(self, request: dict[str, Any]) -> Reply:
        if self.time_limit.is_stopped:
            raise JudgeFailure("interrupted")
        provider, sent = self.provider, time.monotonic()
        try:
            body = await self._send(request, sent)
            if isinstance(body, dict) and (body.get("usage") or body.get("choices")):
                self.meter.add(body.get("usage"), await provider.client.price_of(self.dialect.model))
            reply = read_completion(body, self.wording.user)
        except JudgeFailure as failure:
            if failure.name in REFUSALS:
                provider.limiter.note_refusal(share_to_keep=1 if self.time_limit.is_live else BACKGROUND_SHARE)
            raise
        provider.limiter.note_answer()
        provider.last_working = max(provider.last_working, sent)
        return reply

    async def _send(self, request: dict[str, Any], sent: float) -> Any:
        limiter = self.provider.limiter
        answers = limiter.answers
        limiter.calling += 1
        try:
            async with asyncio.timeout(min(self.time_limit.seconds_left, settings.JUDGE_TIMEOUT_SECONDS)):
                return await self.provider.client.complete(request)
        except TimeoutError:
            self.meter.add(None, None)  # It may well be billed.
            is_crowded = not self.time_limit.is_live and limiter.note_timeout(sent, answers)
            raise JudgeFailure("crowded_out" if is_crowded else "timeout") from None
        finally:
            limiter.calling -= 1

    def _pause_after(self, failure: JudgeFailure) -> float | None:
        """The seconds to wait before the next attempt, or None to give up."""
        now = time.monotonic()
        self.last_failure = failure.name
        self.failures[failure.name] += 1
        self.failing_since = min(self.failing_since, now)
        tries = self.failures[failure.name]
        if failure.name in SPOILED:
            self.last_spoiled, tries = failure.name, sum(self.failures[name] for name in SPOILED)
        if not failure.kind.backs_off:
            return 0 if tries < failure.kind.tries and self.time_limit.seconds_left > 0 else None
        backoff = min(MAX_BACKOFF_SECONDS, FIRST_BACKOFF_SECONDS * 2 ** min(tries - 1, 10))
        pause = failure.wait + backoff * random.uniform(0.5, 1)
        if self.time_limit.is_live:
            latest = self.time_limit.seconds_left - min(LAST_TRY_SECONDS, settings.JUDGE_TIMEOUT_SECONDS / 10)
            return min(pause, latest) if failure.wait < latest else None
        return min(pause, OUTAGE_SECONDS) if tries < failure.kind.tries or self._outlasts(failure, now) else None

    def _outlasts(self, failure: JudgeFailure, now: float) -> bool:
        """Background work waits out a provider that is down or full, but not a fault of its own item."""
        last_working = self.provider.last_working
        if failure.name == "rate_limited":
            waited = now - self.failing_since
            return now - max(self.failing_since, last_working) < OUTAGE_SECONDS and waited < 10 * OUTAGE_SECONDS
        # An answer to a call sent well after our first failure shows that the provider is up.
        return last_working < self.failing_since + 1 and now - self.failing_since < OUTAGE_SECONDS

    async def _sleep(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while not self.time_limit.is_stopped and (left := until - time.monotonic()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(min(left, 0.25))
