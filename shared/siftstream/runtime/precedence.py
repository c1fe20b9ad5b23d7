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
# lane at each read and write of a socket, so turns are short. But each change of turn costs, which
# counts for more in a backlog, and when the loop itself is what keeps a core busy.
_SHORT_TURN_SECONDS, _LONG_TURN_SECONDS = 0.0001, 0.002
_BUSY_SHARE = 0.5


class Precedence:
    def __init__(self) -> None:
        self.loop_is_busy = False
        self._last_backlog = -math.inf
        self._clocks = time.monotonic(), time.thread_time()
        self._samplers = Pacer(_APART_SECONDS)

    def note_backlog(self) -> None:
        self._last_backlog = time.monotonic()

    async def set_turns(self) -> None:
        """Call it now and then, on the event loop."""
        before, worked_before = self._clocks
        self._clocks = now, worked = time.monotonic(), time.thread_time()
        self.loop_is_busy = worked - worked_before > _BUSY_SHARE * (now - before)
        in_backlog = now < self._last_backlog + _PAUSE_SECONDS
        is_long = self.loop_is_busy or in_backlog
        sys.setswitchinterval(_LONG_TURN_SECONDS if is_long else _SHORT_TURN_SECONDS)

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
