"""When each collection is next looked at, and whose run goes first."""

import heapq
import math
import threading
from collections import deque
from collections.abc import Hashable
from typing import Generic, TypeVar

Entry = TypeVar("Entry")


class Agenda:
    """A time for each name, at a cost that does not grow with the names that are not due."""

    def __init__(self) -> None:
        self._times: dict[str, float] = {}
        self._heap: list[tuple[float, str]] = []

    @property
    def next_time(self) -> float:
        return self._heap[0][0] if self._heap else math.inf

    def add(self, name: str, time: float) -> None:
        """Of two times for one name, the earlier counts."""
        if time < self._times.get(name, math.inf):
            self._times[name] = time
            heapq.heappush(self._heap, (time, name))

    def take_due(self, now: float) -> list[str]:
        due = []
        while self.next_time <= now:
            time, name = heapq.heappop(self._heap)
            if self._times.get(name) == time:
                del self._times[name]
                due.append(name)
        return due


class FairQueue(Generic[Entry]):
    """Kinds take turns, so that a crowd of one kind delays another by one entry."""

    def __init__(self) -> None:
        self._kinds: dict[Hashable, deque[Entry]] = {}
        self._filled = threading.Condition()

    def put(self, kind: Hashable, entry: Entry) -> None:
        with self._filled:
            self._kinds.setdefault(kind, deque()).append(entry)
            self._filled.notify()

    def get(self, timeout: float | None) -> Entry | None:
        with self._filled:
            if not self._filled.wait_for(lambda: self._kinds, timeout):
                return None
            kind = next(iter(self._kinds))
            entries = self._kinds.pop(kind)
            entry = entries.popleft()
            if entries:
                self._kinds[kind] = entries
            return entry
