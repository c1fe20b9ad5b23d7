"""A graph as the kernels see it: numbered nodes, and each edge listed from both of its ends."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from siftstream.kernels import kernel

Labels = NDArray[np.int32]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Points = NDArray[np.float32]


class Network(NamedTuple):
    """Compressed sparse rows: node i's neighbours are `neighbours[starts[i] : starts[i + 1]]`."""

    starts: NDArray[np.int32]
    neighbours: NDArray[np.int32]
    weights: Floats

    @classmethod
    def of(cls, matrix: sparse.csr_array) -> "Network":
        starts, neighbours = (np.asarray(a, np.int32) for a in (matrix.indptr, matrix.indices))
        return cls(starts, neighbours, np.asarray(matrix.data, np.float64))

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    @property
    def edges(self) -> int:
        return len(self.neighbours) // 2

    def matrix(self) -> sparse.csr_array:
        return sparse.csr_array((self.weights, self.neighbours, self.starts), (self.size,) * 2)

    def owners(self) -> Labels:
        """The node whose list each entry of `neighbours` is in."""
        return np.repeat(np.arange(self.size, dtype=np.int32), np.diff(self.starts))

    def pairs(self) -> tuple[Labels, Labels, Floats]:
        """Each edge once: sources, targets and weights."""
        owners = self.owners()
        once = owners < self.neighbours
        return owners[once], self.neighbours[once], self.weights[once]

    def strengths(self) -> Floats:
        strengths: Floats = self.matrix() @ np.ones(self.size)
        return strengths

    def normalised(self) -> "Network":
        """With a mean weight of 1, so that the unit of the weights changes nothing."""
        if not self.edges or self.weights.min() == self.weights.max() == 1:
            return self
        weights = np.maximum(self.weights / self.weights.max(), 1e-12)
        return self._replace(weights=weights / weights.mean())

    def within(self, labels: Labels) -> "Network":
        """Without the edges between clusters."""
        kept = np.repeat(labels, np.diff(self.starts)) == labels[self.neighbours]
        starts = np.concatenate([[0], np.cumsum(kept)])[self.starts].astype(np.int32)
        return Network(starts, self.neighbours[kept], self.weights[kept])

    def components(self, labels: Labels | None = None) -> Labels:
        """The connected parts of the network, or of each of these clusters."""
        return compact(_roots(self, np.zeros(self.size, np.int32) if labels is None else labels))

    def parts(self, components: Labels, least: int) -> Iterator[tuple[Labels, "Network"]]:
        """Each component of at least `least` nodes: its nodes, and itself as a network."""
        if self.size >= least and not components.any():
            yield np.arange(self.size, dtype=np.int32), self
            return
        order = np.argsort(components, kind="stable").astype(np.int32)
        sizes = np.bincount(components)
        firsts = np.cumsum(sizes) - sizes
        places = np.empty(self.size, np.int32)
        places[order] = np.arange(self.size) - firsts[components[order]]
        rows = Network.of(self.matrix()[order])
        for first, size in zip(firsts[sizes >= least], sizes[sizes >= least], strict=True):
            starts = rows.starts[first : first + size + 1]
            span = slice(starts[0], starts[-1])
            part = Network(starts - starts[0], places[rows.neighbours[span]], rows.weights[span])
            yield order[first : first + size], part


def compact(labels: NDArray[np.integer]) -> Labels:
    """The same clusters, numbered from 0 without gaps."""
    numbers: Labels = np.cumsum(np.bincount(labels) > 0, dtype=np.int32) - np.int32(1)
    return numbers.take(labels)


def by_size(labels: NDArray[np.integer]) -> Labels:
    """The same clusters, numbered from the largest down, and then by their first node."""
    labels = compact(labels)
    sizes = np.bincount(labels)
    firsts = np.full(len(sizes), len(labels))
    np.minimum.at(firsts, labels, np.arange(len(labels)))
    numbers: Labels = np.argsort(np.lexsort((firsts, -sizes))).astype(np.int32)[labels]
    return numbers


@kernel
def _roots(network: Network, labels: Labels) -> Labels:
    """The first node that each can reach within its cluster, by union-find."""
    starts, neighbours, _ = network
    parents = np.arange(len(labels), dtype=np.int32)
    for node, label in enumerate(labels):
        root = node
        for entry in range(starts[node], starts[node + 1]):
            other = neighbours[entry]
            if other < node and labels[other] == label:
                while parents[other] != other:
                    parents[other] = parents[parents[other]]
                    other = parents[other]
                parents[max(root, other)] = min(root, other)
                root = min(root, other)
    for node in range(len(labels)):
        parents[node] = parents[parents[node]]
    return parents


@kernel
def shared_neighbours(network: Network, step: int) -> Floats:
    """For the edges of every `step`-th node, how many neighbours their ends have in common.

    Counted only from each edge's end with more neighbours, which bounds the work at hubs.
    """
    starts, neighbours, _ = network
    shared, marks = np.zeros(len(neighbours)), np.zeros(len(starts), np.int32)
    for node in range(0, len(starts) - 1, step):
        for entry in range(starts[node], starts[node + 1]):
            marks[neighbours[entry]] = node + 1
        for entry in range(starts[node], starts[node + 1]):
            other = neighbours[entry]
            if starts[other + 1] - starts[other] <= starts[node + 1] - starts[node]:
                for beyond in range(starts[other], starts[other + 1]):
                    shared[entry] += marks[neighbours[beyond]] == node + 1
    return shared
