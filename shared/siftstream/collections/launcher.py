"""Runs a lane's jobs one at a time in a child process, which cannot take the worker down."""

import itertools
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from siftstream.collections.job import Job, Result

# The child stays this long for the next job, and then gives its memory back.
_IDLE_SECONDS = 5
# Pickling holds the GIL, so a large snapshot goes in pieces.
_PIECE_ITEMS = 2000


@dataclass(eq=False)
class Run:
    function: Callable[[Job], Result]
    fields: dict[str, Any]
    items: dict[str, bytes]
    timeout_seconds: float
    on_done: Callable[[], None]
    # Set when it is over: "success", "failed" or "timeout".
    outcome: str | None = None
    result: Result | None = None
    error: str | None = None
    seconds: float = 0
    cancelled: bool = False
    # The ids that changed after the snapshot.
    changed: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.size = len(self.items)


class Launcher:
    def __init__(self) -> None:
        self._waiting: queue.Queue[Run] = queue.Queue()
        self._child: subprocess.Popen[bytes] | None = None
        self._current: Run | None = None
        threading.Thread(target=self._work, daemon=True, name="launcher").start()

    def submit(self, run: Run) -> None:
        self._waiting.put(run)

    def cancel(self, run: Run) -> None:
        run.cancelled = True
        if self._current is run and (child := self._child):
            child.kill()

    def _work(self) -> None:
        while True:
            try:
                run = self._waiting.get(timeout=_IDLE_SECONDS if self._child else None)
            except queue.Empty:
                self._dismiss_child()
                continue
            self._current = run
            if not run.cancelled:
                self._execute(run)
                run.on_done()
            self._current = None
            del run

    def _execute(self, run: Run) -> None:
        started = time.monotonic()
        deadline = threading.Timer(run.timeout_seconds, self.cancel, [run])
        deadline.daemon = True
        deadline.start()
        try:
            reply = self._exchange(run)
        except (OSError, EOFError, pickle.UnpicklingError):
            self._dismiss_child()
            late = f"the run took over {run.timeout_seconds:g} s"
            reply = late if run.cancelled else "the child process died"
        deadline.cancel()
        run.seconds, run.items = time.monotonic() - started, {}
        if isinstance(reply, Result):
            run.result, run.outcome = reply, "success"
        else:
            run.error, run.outcome = reply, "timeout" if run.cancelled else "failed"

    def _exchange(self, run: Run) -> Result | str:
        if self._child is None or self._child.poll() is not None:
            self._dismiss_child()
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", "siftstream.collections.child"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                # Out of Ctrl-C's reach, yet in our session, within which priorities count.
                process_group=0,
            )
        requests, replies = self._child.stdin, self._child.stdout
        assert requests and replies
        pickle.dump((run.function, run.fields), requests)
        ids, items = iter(run.items), iter(run.items.values())
        while piece := list(itertools.islice(ids, _PIECE_ITEMS)):
            pickler = pickle.Pickler(requests)
            # Nothing here repeats, so remembering every object would only cost time.
            pickler.fast = True
            pickler.dump((piece, list(itertools.islice(items, _PIECE_ITEMS))))
        pickle.dump(None, requests)
        requests.flush()
        reply: Result | str = pickle.load(replies)
        return reply

    def _dismiss_child(self) -> None:
        if child := self._child:
            self._child = None
            child.kill()
            with suppress(OSError), child:
                pass
