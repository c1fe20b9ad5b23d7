"""Finds SMS pumping: codes to a dense or unusual range of numbers."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from siftstream.sms.live.incidents import ranges
from siftstream.sms.live.incidents.counters import HOUR, Table, new_cache
from siftstream.sms.live.incidents.findings import Finding, dialling_prefix, is_code
from siftstream.sms.live.incidents.observations import Observations, Quote

_QUOTES, _LEAST_QUOTES, _CODE_SHARE = 12, 3, 0.7
_WATCHED_RANGES, _RANGES_A_BATCH = 5000, 200


@dataclass
class _Watch:
    first: float
    last: float
    # Each with whether it is a code.
    quotes: deque[tuple[Quote, bool]] = field(default_factory=lambda: deque(maxlen=_QUOTES))


class Pumping:
    def __init__(self) -> None:
        self.table: Table = np.zeros(ranges.SLOTS, ranges.RANGE)
        self._seen = new_cache()
        self._watches: dict[tuple[int, int, int], _Watch] = {}

    def observe(self, batch: Observations) -> Iterator[Finding]:
        rows = batch.rows
        widths, counts = np.zeros(len(rows), np.int64), np.zeros(len(rows))
        ranges.count_recipients(self.table, self._seen, rows, widths, counts)
        for (customer, width, prefix), places in _by_range(rows, widths):
            times, count = rows["time"][places], counts[places].max()
            watch = self._watch((customer, width, prefix), float(times.min()), float(times.max()))
            watch.quotes.extend((q, is_code(q.text)) for q in batch.quotes(places, _QUOTES))
            codes = [quote for quote, has_code in watch.quotes if has_code]
            is_block = width == ranges.BLOCK
            least = ranges.LEAST_IN_A_BLOCK if is_block else ranges.LEAST_IN_A_WIDER_RANGE
            if count >= least and len(codes) >= max(_LEAST_QUOTES, _CODE_SHARE * len(watch.quotes)):
                lead = dialling_prefix(len(str(prefix * width)), [code.recipient for code in codes])
                amounts = round(count), len(places), watch.first, watch.last
                yield Finding("pumping", [f"{lead}{prefix}"], *amounts, codes)

    def _watch(self, key: tuple[int, int, int], first: float, last: float) -> _Watch:
        watch = self._watches.pop(key, None)
        if watch is None or first - watch.last > HOUR:
            watch = _Watch(first, last)
        watch.last, self._watches[key] = max(watch.last, last), watch
        if len(self._watches) > _WATCHED_RANGES:
            del self._watches[next(iter(self._watches))]
        return watch


def _by_range(rows: Table, widths: np.ndarray) -> Iterator[tuple[tuple[int, int, int], np.ndarray]]:
    """The busiest of the suspect ranges, each with the places of its messages."""
    places = np.flatnonzero(widths)
    keys = np.stack([rows["customer"][places], widths[places], rows["recipient"][places]])
    keys[2] //= keys[1]
    order = np.lexsort(keys)
    starts = np.flatnonzero(np.diff(keys[:, order], prepend=0).any(axis=0))
    ends = np.append(starts[1:], len(order))[: len(starts)]
    for run in np.argsort(starts - ends, kind="stable")[:_RANGES_A_BATCH].tolist():
        yield tuple(keys[:, order[starts[run]]].tolist()), places[order[starts[run] : ends[run]]]
