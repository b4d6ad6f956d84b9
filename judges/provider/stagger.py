"""Lets one call start in each turn of the event loop.

Calls that start together advance in step and end together, and then queue for the processor on every round.
"""

import asyncio
from collections import deque


class Stagger:
    def __init__(self) -> None:
        self._is_used = False
        self._line: deque[asyncio.Future[None]] = deque()

    async def enter(self) -> None:
        if self._is_used:
            self._line.append(turn := asyncio.get_running_loop().create_future())
            await turn
        else:
            self._use()

    def _use(self) -> None:
        self._is_used = True
        asyncio.get_running_loop().call_soon(self._admit_next)

    def _admit_next(self) -> None:
        self._is_used = False
        if self._line:
            if not (turn := self._line.popleft()).cancelled():
                turn.set_result(None)
            self._use()
