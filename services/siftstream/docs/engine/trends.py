"""Each cluster's documents over time, and whether it is surging."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from siftstream.docs.engine.arrays import Array
from siftstream.docs.engine.emergence import SMALLEST_TOPIC, chance_of

STEPS, _STEPS_A_PERIOD = 24, 4
# The share of documents at either end whose times may be mistakes.
_STRAY = 0.005
_SURGING_ODDS, _BY_CHANCE = 2, 1e-4


class Trend(NamedTuple):
    timeline: list[int]
    recent: int
    earlier: int
    growth: float | None
    surging: bool
    first_seen: float
    last_seen: float


class Trends(NamedTuple):
    since: float
    until: float
    clusters: dict[int, Trend]

    @property
    def period_seconds(self) -> float:
        return (self.until - self.since) * _STEPS_A_PERIOD / STEPS

    def span(self) -> dict[str, float]:
        return {"since": self.since, "until": self.until, "period_seconds": self.period_seconds}


def trends(labels: Sequence[int], times: Sequence[float], now: float = float("inf")) -> Trends:
    """From each document's cluster and its time in seconds. A few stray times count at either end.

    >>> trends([0, 0, 0, 1], [0, 17, 23, 24]).clusters[0][1:4]
    (1, 1, 0.0)
    """
    ids, clusters = np.unique(labels, return_inverse=True)
    moments = np.array(times, float)
    since = float(np.quantile(moments, _STRAY, method="lower"))
    nearly_last = np.quantile(moments, 1 - _STRAY, method="higher")
    until = float(moments.max(initial=nearly_last, where=moments <= now))
    ages = (until - moments) / max(until - since, 1e-9)
    steps = np.clip(STEPS - 1 - np.floor(ages * STEPS), 0, STEPS - 1).astype(int)
    timelines = np.bincount(clusters * STEPS + steps, minlength=len(ids) * STEPS).reshape(-1, STEPS)
    *_, earlier, recent = timelines.reshape(len(ids), -1, _STEPS_A_PERIOD).sum(2).T
    surging, found = _surging(recent, timelines.sum(1) - recent), {}
    for n, cluster in enumerate(ids.tolist()):
        own, counts = moments[clusters == n], (int(recent[n]), int(earlier[n]))
        growth = round(counts[0] / counts[1] - 1, 3) if counts[1] else None
        seen = float(own.min()), float(own.max())
        found[cluster] = Trend(timelines[n].tolist(), *counts, growth, bool(surging[n]), *seen)
    return Trends(since, until, found)


def _surging(recent: Array, before: Array) -> Array:
    """By shares, so that a busy day for every topic is no surge."""
    usual = (before + 1) / (before.sum() + 2)
    raised = _SURGING_ODDS * usual / (1 + (_SURGING_ODDS - 1) * usual)
    chances = chance_of(recent, recent + before, recent.sum() / (recent + before).sum())
    surging: Array = (recent >= np.maximum(raised * recent.sum(), SMALLEST_TOPIC)) & (
        chances < _BY_CHANCE
    )
    return surging
