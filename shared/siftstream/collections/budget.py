"""The share of a worker's memory that its collections may hold, and that work on them may use."""

import asyncio
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import psutil

from siftstream.errors import Refused
from siftstream.kafka.topics import MIB

# What a worker with all lanes needs under a backlog, before it holds any collection.
_WORKER_BYTES = 700 * MIB
_HELD_SHARE = 0.4
# A run needs this much for its libraries and a modest collection.
_LEAST_WORK_BYTES = 512 * MIB
# Updates and results go on past the budget, and what a worker stored must fit it again.
_OVERDRAFT = 1.5


def usable_memory(root: Path = Path("/")) -> int:
    """The machine's memory, or the least limit of this process's control groups."""
    limits = [psutil.virtual_memory().total]
    for file in _limit_files(root):
        with suppress(OSError, ValueError):  # absent, or "max"
            limits.append(int(file.read_text()))
    return min(limits)


def _limit_files(root: Path) -> Iterator[Path]:
    memberships = root / "proc/self/cgroup"
    for line in memberships.read_text().splitlines() if memberships.exists() else ():
        _, controllers, path = line.split(":", 2)
        group = Path(path.lstrip("/"))
        name = "memory.limit_in_bytes" if controllers else "memory.max"
        for folder in (group, *group.parents):
            yield root / "sys/fs/cgroup" / controllers / folder / name


class Budget:
    def __init__(self) -> None:
        self.held = 0
        # By whoever uses it: a run's child process, or a request.
        self.work: dict[object, int] = {}
        self._lock = threading.Lock()
        self.share_out(usable_memory())

    def share_out(self, memory: int) -> None:
        spare = max(memory - _WORKER_BYTES, memory // 8)
        self.held_limit = int(spare * _HELD_SHARE)
        self.work_limit = max(spare - self.held_limit, _LEAST_WORK_BYTES)

    @property
    def is_full(self) -> bool:
        return self.held >= self.held_limit

    @property
    def restore_limit(self) -> float:
        return self.held_limit * _OVERDRAFT

    @property
    def work_room(self) -> int:
        return self.work_limit - sum(list(self.work.values()))

    def hold(self, change: int) -> None:
        with self._lock:
            self.held += change

    def refusal(self) -> Refused:
        return Refused(
            "over_budget",
            f"this worker's collections fill their {self.held_limit / MIB:,.0f} MiB; "
            "drop one, set a window or give it more memory, then replay",
        )

    @asynccontextmanager
    async def working(self, size: int) -> AsyncIterator[None]:
        """Wait until a request may use this many bytes. One that is alone always may."""
        while self.work and size > self.work_room:
            await asyncio.sleep(0.05)
        self.work[request := object()] = size
        try:
            yield
        finally:
            del self.work[request]


# Memory belongs to the process, so all lanes share one budget.
BUDGET = Budget()
