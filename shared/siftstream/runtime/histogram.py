"""A histogram that takes a whole batch at once; the stock one costs a microsecond a value."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from prometheus_client import REGISTRY
from prometheus_client.core import HistogramMetricFamily
from prometheus_client.registry import Collector


class BulkHistogram(Collector):
    def __init__(
        self, name: str, description: str, labels: Sequence[str], bounds: Sequence[float]
    ) -> None:
        self._name, self._description, self._labels = name, description, labels
        self._bounds = np.array(bounds, dtype=float)
        self._series: dict[tuple[str, ...], tuple[NDArray[np.int64], float]] = {}
        REGISTRY.register(self)

    def observe(self, values: NDArray[np.floating], *labels: str) -> None:
        counts = np.bincount(self._bounds.searchsorted(values), minlength=len(self._bounds) + 1)
        earlier, total = self._series.get(labels, (0, 0.0))
        self._series[labels] = counts + earlier, total + float(values.sum())

    def collect(self) -> Iterator[HistogramMetricFamily]:
        family = HistogramMetricFamily(self._name, self._description, labels=self._labels)
        names = [*map(str, self._bounds.tolist()), "+Inf"]
        for labels, (counts, total) in list(self._series.items()):
            family.add_metric(
                labels, list(zip(names, counts.cumsum().tolist(), strict=True)), total
            )
        yield family
