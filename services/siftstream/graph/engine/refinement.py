"""Improves a partition on the graph itself: nodes move, then ever larger blocks of them.

The levels are those of the Leiden algorithm (Traag, Waltman and van Eck, 2019).
"""

import numpy as np
from numpy.typing import NDArray

from siftstream.graph.engine import moves
from siftstream.graph.engine.moves import SIZE, VOLUME, Goal
from siftstream.graph.engine.network import Floats, Labels, Mask, Network, compact
from siftstream.graph.engine.quality import Partition, node_totals

# A network of more edges is searched in less detail.
SMALL_EDGES = 20_000
_MOST_ROUNDS = 20
# A round that gains less than this share is the last.
_CONVERGED, _CONVERGED_IF_LARGE = 2e-4, 3e-3
# More nodes than this are visited in turn, since a random order misses the processor's cache.
_MOST_SHUFFLED = 30_000


class Refiner:
    def __init__(
        self, network: Network, random: np.random.Generator, totals: Floats | None = None
    ) -> None:
        self.network, self._random = network, random
        self._totals = node_totals(network) if totals is None else totals

    def contracted(self, blocks: Labels) -> "Refiner":
        """Its nodes are these blocks, and it scores a partition of them as one of their nodes."""
        count = int(blocks.max()) + 1
        order = np.argsort(blocks, kind="stable")
        network, totals = moves.contract(self.network, self._totals, blocks, order, count)
        return Refiner(network, self._random, totals)

    def singletons(self) -> Partition:
        return Partition(np.arange(self.network.size, dtype=np.int32), self._totals)

    def gather(self, resolution: float) -> Labels:
        """Groups of nodes, from single ones by the moves that raise modularity."""
        return self._move(self.singletons(), self._modularity(resolution)).labels

    def partition(self, labels: Labels) -> Partition:
        return Partition.of(self.network, self._totals, compact(labels))

    def nudge(self, start: Partition) -> Partition:
        """Raise the evidence by moving single nodes."""
        return self.partition(self._move(start, start.planted_goal()).labels)

    def raise_evidence(self, best: Partition, settled: Mask | None = None) -> Partition:
        """Never merges everything into one cluster: the caller decides whether to split at all.

        Nodes that are `settled` may move singly or with their whole cluster, which is far cheaper
        than trying its parts.
        """
        least = _CONVERGED if self.network.edges <= SMALL_EDGES else _CONVERGED_IF_LARGE
        for _ in range(_MOST_ROUNDS):
            found = self._round(best, best.planted_goal(), settled)
            gain = found.evidence - best.evidence
            if gain > 0 and found.count > 1:
                best = found
            if best is not found or gain < least * abs(best.evidence):
                break
        return best

    def raise_modularity(
        self, best: Partition, resolution: float, rounds: int = _MOST_ROUNDS
    ) -> Partition:
        goal = self._modularity(resolution)
        for _ in range(rounds):
            earlier, best = best, self._round(best, goal)
            if best.modularity(resolution) - earlier.modularity(resolution) < _CONVERGED / 10:
                break
        return best

    def _modularity(self, resolution: float) -> Goal:
        return Goal(False, float(resolution), float(self._totals[:, VOLUME].sum()))

    def _round(self, found: Partition, goal: Goal, settled: Mask | None = None) -> Partition:
        level, places = self, np.arange(self.network.size, dtype=np.int32)
        while True:
            found = level._move(found, goal)
            if found.count == level.network.size:
                # Added up afresh, since running totals can round a light cluster's away.
                return Partition(found.labels[places], level.partition(found.labels).totals)
            blocks = level._blocks(found.labels, goal, settled)
            level = level.contracted(blocks)
            lifted = np.empty(level.network.size, np.int32)
            lifted[blocks] = found.labels
            found, places, settled = Partition(lifted, found.totals), blocks[places], None

    def _order(self) -> NDArray[np.intp]:
        size = self.network.size
        if size > _MOST_SHUFFLED:
            return np.roll(np.arange(size), self._random.integers(size))
        return self._random.permutation(size)

    def _move(self, start: Partition, goal: Goal) -> Partition:
        labels, clusters = start.labels.copy(), np.zeros((self.network.size + 1, 3))
        clusters[: start.count] = start.totals
        moves.move_nodes(self.network, self._totals, labels, clusters, self._order(), goal)
        return Partition(compact(labels), clusters[clusters[:, SIZE] > 0])

    def _blocks(self, labels: Labels, goal: Goal, settled: Mask | None) -> Labels:
        """Fewer blocks than nodes, none of which spans two clusters."""
        network, volumes = self.network, self._totals[:, VOLUME].copy()
        if goal.planted:
            # Blocks stop growing where they would split the cluster taken as a graph of its own.
            resolutions = 0.5 / np.bincount(labels, volumes)
        else:
            resolutions = np.full(network.size, goal.rate / goal.volume)
        blocks = np.arange(network.size, dtype=np.int32)
        order = self._order()
        if settled is not None:
            whole = (np.bincount(labels, settled) > np.bincount(labels) / 2)[labels]
            blocks[whole], order = network.size + labels[whole], order[~whole[order]]
        moves.gather_blocks(network, volumes, labels, order, resolutions, blocks)
        blocks = compact(blocks)
        return blocks if blocks.max() + 1 < network.size else labels
