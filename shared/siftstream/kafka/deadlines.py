"""Time limits on Kafka's answers that a busy event loop cannot use up by itself."""

import asyncio
import math
from collections import defaultdict

_TICK_SECONDS = 0.05


class Deadlines:
    """Counts time in ticks, each of which takes at least one turn of the loop.

    Under a burst of requests one turn can last seconds, and a write needs a dozen turns. By the
    clock, it would fail before Kafka had been asked.
    """

    def __init__(self) -> None:
        self._now = 0
        self._due: defaultdict[int, set[asyncio.Future[None]]] = defaultdict(set)

    async def wait(self, futures: list[asyncio.Future[None]], seconds: float) -> None:
        """Wait for all, or raise `TimeoutError`. Those that are left are cancelled."""
        if not self._due:
            asyncio.get_running_loop().call_later(_TICK_SECONDS, self._tick)
        waiting = self._due[self._now + max(1, math.ceil(seconds / _TICK_SECONDS))]
        waiting.update(futures)
        try:
            for future in futures:
                await future
        finally:
            waiting.difference_update(futures)
            for future in futures:
                # Asking for the failure keeps asyncio from logging it.
                if not (future.cancel() or future.cancelled()):
                    future.exception()

    def _tick(self) -> None:
        self._now += 1
        for future in self._due.pop(self._now, ()):
            if not future.done():
                future.set_exception(TimeoutError())
        if self._due:
            asyncio.get_running_loop().call_later(_TICK_SECONDS, self._tick)
