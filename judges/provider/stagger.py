"""Lets only a few calls start in each turn of the event loop.

Calls that start together advance in step and end together, and then queue for the processor on every round.
"""

import asyncio
from collections import deque

# Fewer would cost a turn of the loop for too little work.
CALLS_IN_A_TURN = 16


class Stagger:
    def __init__(self, in_a_turn: int = CALLS_IN_A_TURN) -> None:
        self._most, self._started = in_a_turn, 0
        self._line: deque[asyncio.Future[None]] = deque()

    async def enter(self) -> None:
        if self._started < self._most:
            self._count()
        else:
            self._line.append(turn := asyncio.get_running_loop().create_future())
            await turn

    def _count(self) -> None:
        if not self._started:
            asyncio.get_running_loop().call_soon(self._admit_next)
        self._started += 1

    def _admit_next(self) -> None:
        self._started = 0
        while self._line and self._started < self._most:
            if not (turn := self._line.popleft()).cancelled():
                turn.set_result(None)
            self._count()
