"""How good a partition is, judged from the graph alone."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from siftstream.graph.engine.moves import INNER, SIZE, VOLUME, Goal, add_up, crowding
from siftstream.graph.engine.network import Floats, Labels, Network


@dataclass(frozen=True)
class Partition:
    """Labels without gaps, with each cluster's totals."""

    labels: Labels
    totals: Floats

    @classmethod
    def of(cls, network: Network, node_totals: Floats, labels: Labels) -> "Partition":
        return cls(labels, add_up(network, node_totals, labels, int(labels.max(initial=-1)) + 1))

    @property
    def count(self) -> int:
        return len(self.totals)

    def modularity(self, resolution: float = 1) -> float:
        if not self._weight:
            return 0.0
        return float((self.totals[:, INNER] - resolution * self._expected).sum() / self._weight)

    @cached_property
    def evidence(self) -> float:
        """How many nats shorter the graph's description is with these clusters than with none.

        The model is a degree-corrected planted partition: each cluster has its own rate of edges
        inside, and there is one rate between clusters. The description pays for the labels (as
        a Chinese restaurant process) and for each rate, so clusters found in noise score below 0.
        """
        if self.count < 2:
            return 0.0
        inner, sizes = self.totals[:, INNER], self.totals[:, SIZE]
        outer_rate = self.planted_goal().rate
        # A cluster that is sparser inside than the outer rate is no community, and earns nothing.
        rates = np.maximum(inner / self._expected, outer_rate)
        edges = inner @ np.log(rates) + (self._weight - inner.sum()) * math.log(outer_rate)
        edges += self._weight * (1 - outer_rate) - (rates - outer_rate) @ self._expected
        edges += sum(map(crowding, inner.tolist(), self._expected.tolist(), sizes.tolist()))
        labels = sum(map(math.lgamma, sizes.tolist())) - math.lgamma(sizes.sum())
        return float(edges + labels - np.log1p(inner).sum() / 2)

    def planted_goal(self) -> Goal:
        """The goal whose moves raise the evidence, with the outer rate held where it is now."""
        outer = self._weight - self.totals[:, INNER].sum()
        rate = max(outer, 0.5) / max(self._weight - self._expected.sum(), 0.5)
        return Goal(True, float(rate), 2 * self._weight)

    @cached_property
    def _weight(self) -> float:
        return float(self.totals[:, VOLUME].sum() / 2)

    @cached_property
    def _expected(self) -> Floats:
        """The weight inside each cluster if edges joined nodes at random, keeping strengths."""
        return self.totals[:, VOLUME] ** 2 / (4 * self._weight)


def node_totals(network: Network) -> Floats:
    return np.column_stack([np.zeros(network.size), network.strengths(), np.ones(network.size)])
