"""Bounds the calls in flight, and finds a full provider's capacity without fearing a stray 429."""

import asyncio
import math
import time
from collections import deque

MIN_LIMIT = 2
# A provider counts as full once it has refused this many calls, and this share of the recent ones.
FULL_REFUSALS = 10
FULL_SHARE = 0.25
WINDOW = 200
GROWTH_PER_ANSWER = 1 / 8
CALM_SECONDS = 10
# Overshooting a provider that queues costs a whole timeout, so its capacity is tried less often.
CALM_TIMEOUTS = 10


class Limiter:
    def __init__(self, ceiling: int) -> None:
        self.ceiling = ceiling
        self.limit = float(ceiling)
        self.held = 0
        # Holders that are with the provider now, rather than waiting to try again.
        self.calling = 0
        self.answers = 0
        self._answered_at = self._crowded_at = -math.inf
        self._waiters: deque[asyncio.Future[None]] = deque()
        self._ended = 0.0
        self._refused = 0.0
        self._calm_since = time.monotonic()

    @property
    def waiting(self) -> int:
        return len(self._waiters)

    @property
    def has_room(self) -> bool:
        return self.held + 1 <= self.limit and not self._waiters

    async def acquire(self, *, is_retry: bool = False) -> None:
        if self.has_room:
            self.held += 1
            return
        turn = asyncio.get_running_loop().create_future()
        # A retry is nearer its deadline than any new call.
        (self._waiters.appendleft if is_retry else self._waiters.append)(turn)
        self._admit()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.release()
            elif turn in self._waiters:
                self._waiters.remove(turn)
            raise

    def release(self) -> None:
        self.held -= 1
        self._admit()

    def note_answer(self) -> None:
        self._note_end()
        self.answers, self._answered_at = self.answers + 1, time.monotonic()
        self.limit = min(self.ceiling, self.limit + GROWTH_PER_ANSWER)
        # Slow calls bring few answers, so calm alone must also win the capacity back.
        if self.limit < self.ceiling and time.monotonic() - self._calm_since > CALM_SECONDS:
            self.limit = min(self.ceiling, self.limit * 2)
            self._calm_since = time.monotonic()

    def note_refusal(self, *, share_to_keep: float) -> None:
        self._note_end()
        self._refused += 1
        # Refusals come back at once and answers late, so calls still in flight count as not refused.
        if self._refused >= FULL_REFUSALS and self._refused > FULL_SHARE * (self._ended + self.calling):
            self.limit = min(self.limit, max(self.calling * share_to_keep, self.limit / 2, MIN_LIMIT))
            self._ended = self._refused = 0
            self._calm_since = time.monotonic()

    def note_timeout(self, sent: float, answers_then: int) -> bool:
        """Returns whether the call was crowded out by our others.

        A local model server queues what it cannot take. It keeps answering, unlike one that hangs, but in the
        time of one call it answers fewer than we have in flight.
        """
        now, answered = time.monotonic(), self.answers - answers_then
        if self._answered_at > (sent + now) / 2 and answered < self.calling:
            self.limit = min(self.limit, max(1, answered / 2))
            self._crowded_at, self._calm_since = now, now + CALM_TIMEOUTS * (now - sent)
        return self._crowded_at > sent

    def _note_end(self) -> None:
        self._ended += 1
        if self._ended > max(WINDOW, 2 * self.limit):
            self._ended /= 2
            self._refused /= 2

    def _admit(self) -> None:
        while self._waiters and self.held + 1 <= self.limit:
            turn = self._waiters.popleft()
            if not turn.done():
                turn.set_result(None)
                self.held += 1
