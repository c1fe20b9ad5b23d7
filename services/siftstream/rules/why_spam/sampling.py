"""A sample of verdicts that is cheap under a flood and fair between ham and spam.

A worker takes one verdict in `stride` at random, and each row notes that stride. A run thins the
rows to the largest stride among them, so that every verdict had the same chance to be mined.
"""

import math
import random
import time
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import orjson

from siftstream.collections.job import Job
from siftstream.rules.why_spam import metadata
from siftstream.runtime import Record
from siftstream.verdicts.sampling import messages_at

# A worker reads about this many verdicts in this many seconds at most: 200 a second.
_BURST, _BURST_SECONDS = 1000, 5
# A stage that reads older verdicts than this is working through a backlog.
_BEHIND_SECONDS = 10


class Stamp(msgspec.Struct):
    stride: float = 1
    # When the verdict was read, in seconds.
    taken: float = 0


@dataclass
class _Allowance:
    """Room for so many rows in so many seconds, against a count that fades over that time."""

    rows: float
    seconds: float
    seen: float = 0

    def stride(self, verdicts: int, elapsed: float) -> float:
        self.seen = self.seen * math.exp(-elapsed / self.seconds) + verdicts
        return self.seen / self.rows


class Sampler:
    """One for both verdict topics and all their partitions, so that strides stay close."""

    def __init__(
        self,
        items: int,
        seconds: float,
        extra_fields: Sequence[str] = (),
        clock: Callable[[], float] = time.time,
    ) -> None:
        # Half the window's room, so that the sample spans its whole time.
        self._allowances = _Allowance(_BURST, _BURST_SECONDS), _Allowance(items / 2, seconds)
        self._extra_fields, self._clock = extra_fields, clock
        self._last, self._random = clock(), random.Random(0)

    def derive(
        self, verdict: str, records: Sequence[Record], partition: int
    ) -> list[tuple[Record, dict[str, Any]]]:
        now = self._clock()
        elapsed, self._last = max(now - self._last, 0), now
        stride = max(1, *(each.stride(len(records), elapsed) for each in self._allowances))
        count = min(int(len(records) / stride + self._random.random()), len(records))
        rows, stamp = [], {"stride": stride, "taken": now}
        for record, message in messages_at(
            records, self._random.sample(range(len(records)), count)
        ):
            seconds = record.timestamp / 1000 if 0 <= record.timestamp < now * 1000 else now
            attributes = metadata.attributes(message, seconds, self._extra_fields)
            rows.append((record, {"attributes": attributes, "decision": verdict, "sample": stamp}))
        return rows


def evened_out(job: Job, is_full: bool) -> tuple[list[int], float]:
    """The places of a fair sample of the job's rows, and how many verdicts each stands for."""
    rows = list(map(orjson.loads, job.payloads))
    stamps = list(map(_stamp, rows))
    start, end = _shared_period(job, [row["decision"] for row in rows], stamps, is_full)
    places = [place for place, seconds in enumerate(job.times) if start <= seconds <= end]
    places = places or list(range(len(rows)))
    widest = max(stamps[place].stride for place in places)
    kept = [p for p in places if _lot(job.ids[p]) * widest < stamps[p].stride]
    return kept, widest


def _shared_period(
    job: Job, verdicts: list[Any], stamps: list[Stamp], is_full: bool
) -> tuple[float, float]:
    """The time for which both topics are whole. In a backlog, one is read ahead of the other."""
    start, end, first_taken = -math.inf, math.inf, min(stamp.taken for stamp in stamps)
    for verdict in ("ham", "spam"):
        own = [
            (job.times[p], stamps[p].taken) for p, each in enumerate(verdicts) if each == verdict
        ]
        if not own:
            continue
        if is_full:
            # What the window has dropped was read before all that it holds, so is older than that.
            start = max(start, min(min(own)[0], first_taken))
        newest, taken = max(own)
        if taken - newest > _BEHIND_SECONDS > job.now - taken:
            end = min(end, newest)
    return start, end


def _stamp(row: dict[str, Any]) -> Stamp:
    """Rows that a user sent to this collection have none, and stand for themselves."""
    try:
        stamp = msgspec.convert(row.get("sample"), Stamp)
    except msgspec.ValidationError:
        return Stamp()
    return stamp if stamp.stride >= 1 else Stamp()


def _lot(row_id: str) -> float:
    """From 0 to 1, and the same in every run, so that rules change only with the traffic."""
    return zlib.crc32(row_id.encode()) * 2654435761 % 2**32 / 2**32
