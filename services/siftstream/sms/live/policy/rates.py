"""Lets so many messages a minute pass an entry, by record time, on all workers together."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

WINDOW_SECONDS = 60
_KEPT_SECONDS = 600


class Rates:
    """By entry and second, the messages that have passed here and on other workers."""

    def __init__(self) -> None:
        self.elsewhere: dict[str, Mapping[int, int]] = {}
        self._own: dict[str, Counter[int]] = defaultdict(Counter)
        self._unshared: set[str] = set()
        self._lock = threading.Lock()

    def beyond(self, entry: str, rate: int, seconds: Sequence[int], counting: bool) -> list[bool]:
        """Which of these messages the rate has no room for."""
        with self._lock:
            own = self._own[entry] if counting else self._own[entry].copy()
            others, answers = self.elsewhere.get(entry, {}), []
            latest, room = None, 0
            for second in seconds:
                if second != latest:
                    # Later seconds count too, since partitions are read at different paces.
                    near = range(second - WINDOW_SECONDS + 1, second + WINDOW_SECONDS)
                    latest = second
                    room = rate - sum(own.get(s, 0) + others.get(s, 0) for s in near)
                answers.append(room <= 0)
                if room > 0:
                    own[second] += 1
                    room -= 1
            for second in list(own)[:-_KEPT_SECONDS]:
                del own[second]
            if counting and not all(answers):
                self._unshared.add(entry)
            return answers

    def forget(self, entries: Iterable[str]) -> None:
        with self._lock:
            for entry in entries:
                self._own.pop(entry, None)
                self._unshared.discard(entry)

    def take_unshared(self) -> dict[str, dict[int, int]]:
        """The latest seconds of each entry that has let more pass since the last call."""
        with self._lock:
            entries, self._unshared = self._unshared, set()
            return {e: dict(list(self._own[e].items())[-WINDOW_SECONDS:]) for e in entries}
