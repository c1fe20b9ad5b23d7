"""Spaces out a stage's transactions while it keeps up with its input."""

import math

# With more busy partitions than this, their delay counts for more than the processor's time.
_MOST_WAITING = 12
_BUSY_STRETCH = 2.5


class Pacer:
    """Shared by a stage's partitions.

    A transaction costs as much as some hundreds of records, so back-to-back ones would fill the
    processor at any steady rate, and everything on it would wait.

    >>> pacer = Pacer(seconds=2)
    >>> [pacer.pause(now) for now in (0, 0, 1, 60)]
    [0, 2, 3, 0]
    >>> max(pacer.pause(60) for _ in range(48))
    24
    >>> [pacer.pause(100, busy=True) for _ in range(2)]
    [0, 5.0]
    """

    def __init__(self, seconds: float) -> None:
        self._seconds, self._next_turn = seconds, -math.inf

    def pause(self, now: float, busy: bool = False) -> float:
        """Take a turn, and say how long it is until then. A `busy` worker leaves wider gaps."""
        pause = min(max(0, self._next_turn - now), _MOST_WAITING * self._seconds)
        self._next_turn = now + pause + self._seconds * (_BUSY_STRETCH if busy else 1)
        return pause
