"""Lets a worker's input go before the topics that it only samples."""

import asyncio
import math
import sys
import time
from collections.abc import Callable

from siftstream.runtime.pacing import Pacer

# A transaction for every few verdicts would slow the filter that gives them.
_PAUSE_SECONDS = 1
_APART_SECONDS = 0.1
# How long a thread may keep the interpreter from another. The event loop waits that long for a busy
# lane at each read and write of a socket, so turns are short, except when only the rate counts.
_TURN_SECONDS, _TURN_SECONDS_IN_BACKLOG = 0.0001, 0.002


class Precedence:
    def __init__(self) -> None:
        self._last_backlog = -math.inf
        self._samplers = Pacer(_APART_SECONDS)

    def note_backlog(self) -> None:
        self._last_backlog = time.monotonic()

    async def set_turns(self) -> None:
        in_backlog = time.monotonic() < self._last_backlog + _PAUSE_SECONDS
        sys.setswitchinterval(_TURN_SECONDS_IN_BACKLOG if in_backlog else _TURN_SECONDS)

    async def give_way(self, is_stopping: Callable[[], bool], most_pauses: int) -> None:
        """Waits out a burst of input, but not a lasting flood, which must be sampled too."""
        for _ in range(most_pauses):
            began = time.monotonic()
            await asyncio.sleep(_PAUSE_SECONDS)
            if self._last_backlog < began or is_stopping():
                return

    async def take_turn(self) -> None:
        """Several sampling stages at work together would keep the interpreter from the filter."""
        await asyncio.sleep(self._samplers.pause(time.monotonic()))
