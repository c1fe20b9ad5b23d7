"""What one worker says of itself: its lanes now, and its traffic in the last minutes."""

import math
import time
from collections import defaultdict, deque
from collections.abc import Iterable
from importlib.metadata import version

import msgspec
import numpy as np
import psutil
from prometheus_client import REGISTRY
from pydantic import BaseModel, Field

from siftstream.collections.topology import PeriodicTopology
from siftstream.runtime import Topology
from siftstream.runtime.runtime import Runtime

STEP_SECONDS, STEPS = 5, 120
_SAMPLE_SECONDS = 1
_RECORDS, _VERDICTS = "siftstream_records_total", "siftstream_sms_verdicts_total"
_PARTITIONS, _LAG = "siftstream_partitions", "siftstream_lag_records"
_EXPIRED, _OVERDUE = "siftstream_expired_records_total", "siftstream_periodic_overdue_seconds"
_LAST_BATCH = "siftstream_last_success_timestamp_seconds"

# A metric's name, followed by the values of its labels.
_Readings = defaultdict[tuple[str, ...], float]


class LaneReport(BaseModel):
    problem: str | None = Field(description="Why the lane is not at work here, if it is not.")
    partitions: int
    lag: int
    rates: list[float] = Field(description="Records a second in each step, oldest first.")
    expired: int = Field(description="Input that Kafka deleted before it was read.")
    last_batch: float | None
    last_run: float | None
    overdue_seconds: float


class WorkerReport(BaseModel):
    version: str
    started: float
    memory_bytes: int
    lanes: dict[str, LaneReport]
    ham_rates: list[float]
    spam_rates: list[float]


class _Summary(msgspec.Struct):
    time: float


class Reporter:
    """Each worker remembers its own traffic, so every console draws the same history at once."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._version = runtime, version("siftstream")
        self._samples = deque[tuple[float, _Readings]](maxlen=STEPS * STEP_SECONDS + 1)
        self._samples.append((time.monotonic(), _read([])))
        runtime.every(_SAMPLE_SECONDS, self._sample)

    def report(self) -> WorkerReport:
        process, problems = psutil.Process(), self._runtime.problems()
        now = _read([_PARTITIONS, _LAG, _EXPIRED, _LAST_BATCH, _OVERDUE])
        lanes = {
            name: LaneReport(
                problem=problems.get(name),
                partitions=int(now[_PARTITIONS, name]),
                lag=int(now[_LAG, name]),
                rates=self._rates(_RECORDS, name),
                expired=int(now[_EXPIRED, name]),
                last_batch=now[_LAST_BATCH, name] or None,
                last_run=_last_run(lane),
                overdue_seconds=now[_OVERDUE, name],
            )
            for name, lane in self._runtime.lanes.items()
        }
        return WorkerReport(
            version=self._version,
            started=process.create_time(),
            memory_bytes=process.memory_info().rss,
            lanes=lanes,
            ham_rates=self._rates(_VERDICTS, "ham"),
            spam_rates=self._rates(_VERDICTS, "spam"),
        )

    async def _sample(self) -> None:
        self._samples.append((time.monotonic(), _read([_RECORDS, _VERDICTS])))

    def _rates(self, *series: str) -> list[float]:
        """Steps count back from now, so that workers' histories line up whatever their clocks."""
        times = [moment for moment, _ in self._samples]
        totals = [readings[series] for _, readings in self._samples]
        steps = min(STEPS, math.ceil((times[-1] - times[0]) / STEP_SECONDS))
        edges = times[-1] - STEP_SECONDS * np.arange(steps, -1, -1)
        rates = np.diff(np.interp(edges, times, totals)) / STEP_SECONDS
        return [round(rate, 3) for rate in rates.tolist()]


def _read(names: Iterable[str]) -> _Readings:
    readings: _Readings = defaultdict(float)
    for family in REGISTRY.restricted_registry(names).collect():
        for sample in family.samples:
            readings[sample.name, *sample.labels.values()] = sample.value
    return readings


def _last_run(lane: Topology) -> float | None:
    """From the results and not the metrics, which forget it in a restart."""
    summaries = list(lane.summaries.values()) if isinstance(lane, PeriodicTopology) else []
    return max((msgspec.json.decode(it, type=_Summary).time for it in summaries), default=None)
