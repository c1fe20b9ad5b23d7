"""Keeps the senders' history, from the summaries of all workers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from siftstream.kafka.topics import work_topic
from siftstream.kernels.text import Ints
from siftstream.runtime import Forwarded, Output, Processor
from siftstream.sms.live.history import remember
from siftstream.sms.live.memory import Memory, days_of
from siftstream.sms.live.summaries import MESSAGE, Summary
from siftstream.sms.shared_state import HISTORY_PAGE, history_page, read_history

SUMMARIES = replace(work_topic("sms-history"), partitions=1)

_PAGE_ENTRIES = 20_000
# What a page costs beside its entries, counted in entries.
_PAGE_OVERHEAD = 50
_LEAST_TO_REWRITE = 50_000


def summary_probe() -> bytes:
    return Summary(np.ones(1, MESSAGE), np.ones(1, np.int64)).to_bytes()


class Historian(Processor):
    """Its state is a journal of changed entries, rewritten whole when it has doubled."""

    def restore(self, state: dict[bytes, bytes]) -> None:
        self._memory = Memory.empty()
        self._pages = [int(key.removeprefix(HISTORY_PAGE)) for key in state]
        self._stored = self._today = 0
        for value in state.values():
            entries = read_history(value)
            self._memory.load(entries)
            self._stored += len(entries) + _PAGE_OVERHEAD
        self._held = int(np.count_nonzero(self._memory.keys))

    def process(self, records: Sequence[Forwarded], out: Output) -> None:
        rows, contacts = Summary.joined([Summary.from_bytes(r.value or b"") for r in records])
        # A clock that is far ahead must not age everything out.
        rows["time"] = np.minimum(rows["time"], out.now)
        changed = remember(self._memory, rows, contacts)
        today, forgotten = int(days_of(rows["time"]).max()), 0
        if today > self._today:
            self._today, forgotten = today, self._memory.forget_old(today)
        if forgotten or self._stored > 2 * self._held + _LEAST_TO_REWRITE:
            self._rewrite(out)
        else:
            self._append(changed, out)

    def _rewrite(self, out: Output) -> None:
        outdated, held = len(self._pages), np.flatnonzero(self._memory.keys)
        self._stored, self._held = 0, len(held)
        self._append(held, out)
        for number in self._pages[:outdated]:
            out.put(HISTORY_PAGE + b"%d" % number, None)
        del self._pages[:outdated]

    def _append(self, slots: Ints, out: Output) -> None:
        for start in range(0, len(slots), _PAGE_ENTRIES):
            entries = self._memory.entries(slots[start : start + _PAGE_ENTRIES])
            self._pages.append(self._pages[-1] + 1 if self._pages else 0)
            out.put(HISTORY_PAGE + b"%d" % self._pages[-1], history_page(entries))
            self._stored += len(entries) + _PAGE_OVERHEAD
