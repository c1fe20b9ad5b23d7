"""Runs a lane's jobs one at a time in a child process, which cannot take the worker down."""

import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from subprocess import PIPE
from typing import Any

import msgspec
import psutil

from siftstream.collections.budget import BUDGET
from siftstream.collections.job import Item, Job, Result
from siftstream.collections.schedule import FairQueue
from siftstream.kafka.topics import MIB

# The child stays this long for the next job, and then gives its memory back.
_IDLE_SECONDS = 5
_WATCH_SECONDS = 0.05
# Encoding holds the GIL, so a large snapshot goes in pieces.
_PIECE_ITEMS = 2000


@dataclass(eq=False)
class Run:
    function: Callable[[Job], Result]
    # Those of `Job` that are not about single items.
    fields: dict[str, Any]
    items: list[Item]
    sorts_items: bool
    timeout_seconds: float
    on_done: Callable[["Run"], None]
    # Set when it is over: "success", "failed" or "timeout".
    outcome: str | None = None
    result: Result | None = None
    error: str | None = None
    seconds: float = 0
    started: bool = False
    cancelled: bool = False
    # The ids that changed after the snapshot, and the items that were deleted or replaced.
    changed: set[str] = field(default_factory=set)
    withdrawn: list[Item] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.size = len(self.items)


class _Stopped(Exception):
    """The child is to be killed. The arguments are the run's outcome and its error."""


class _Child:
    def __init__(self) -> None:
        self.pipe: Connection[Any, Any]
        self.pipe, theirs = multiprocessing.Pipe()
        # Not `multiprocessing.Process`, which would import the whole command again in the child.
        with theirs:
            self.process = psutil.Popen(
                [sys.executable, "-P", "-m", "siftstream.collections.child", str(theirs.fileno())],
                stdin=PIPE,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                # Out of Ctrl-C's reach, yet in our session, within which priorities count.
                process_group=0,
            )

    def kill(self) -> None:
        with self.pipe, self.process:
            if self.process.poll() is None:
                self.process.kill()


class Launcher:
    def __init__(self) -> None:
        self._waiting: FairQueue[Run] = FairQueue()
        self._child: _Child | None = None
        self._wanted_until = 0.0
        threading.Thread(target=self._work, daemon=True, name="launcher").start()

    def submit(self, run: Run, requested: bool, first: bool) -> None:
        self._waiting.put((requested, first, run.size.bit_length() // 2), run)

    def warm_up(self, rehearsal: Run) -> None:
        """Have a child ready, with its kernels loaded by this small run, for one that is near."""
        now = time.monotonic()
        if self._child is None and now > self._wanted_until:
            rehearsal.on_done = lambda _: None
            self._waiting.put(None, rehearsal)
        self._wanted_until = now + _IDLE_SECONDS

    def _work(self) -> None:
        while True:
            run = self._waiting.get(_IDLE_SECONDS if self._child else None)
            if run is None:
                if time.monotonic() > self._wanted_until:
                    self._dismiss_child()
            elif not run.cancelled:
                self._execute(run)
                run.on_done(run)
            del run

    def _execute(self, run: Run) -> None:
        started, run.started = time.monotonic(), True
        try:
            reply = self._exchange(run, started + run.timeout_seconds)
        except _Stopped as stopped:
            self._dismiss_child()
            run.outcome, run.error = stopped.args
        except (OSError, EOFError, psutil.Error):
            self._dismiss_child()
            run.outcome, run.error = "failed", "the child process died"
        else:
            if isinstance(reply, Result):
                run.outcome, run.result = "success", reply
            else:
                run.outcome, run.error = "failed", reply
        run.seconds, run.items = time.monotonic() - started, []

    def _exchange(self, run: Run, deadline: float) -> Result | str:
        if self._child is None or self._child.process.poll() is not None:
            self._dismiss_child()
            self._child = _Child()
        child = self._child
        child.pipe.send((run.function, run.fields, run.sorts_items))
        for start in range(0, run.size, _PIECE_ITEMS):
            child.pipe.send_bytes(_columns(run.items[start : start + _PIECE_ITEMS]))
            self._watch(child, run, deadline)
        child.pipe.send_bytes(b"")
        while not child.pipe.poll(_WATCH_SECONDS):
            self._watch(child, run, deadline)
        reply: Result | str = child.pipe.recv()
        return reply

    def _watch(self, child: _Child, run: Run, deadline: float) -> None:
        if run.cancelled or time.monotonic() > deadline:
            raise _Stopped("timeout", f"the run took over {run.timeout_seconds:g} s")
        used = BUDGET.work[self] = child.process.memory_info().rss
        if BUDGET.work_room < 0 and used == max(list(BUDGET.work.values())):
            limit = f"{BUDGET.work_limit / MIB:,.0f} MiB"
            raise _Stopped("failed", f"the run needs more memory than the {limit} that runs share")

    def _dismiss_child(self) -> None:
        if child := self._child:
            self._child = None
            child.kill()
            BUDGET.work.pop(self, None)


def _columns(items: list[Item]) -> bytes:
    ids, payloads = [item.id for item in items], [item.payload for item in items]
    times, metadata = [item.time for item in items], [item.metadata for item in items]
    return msgspec.msgpack.encode((ids, payloads, times, metadata))
