"""Improves a partition on the graph itself: nodes move, then ever larger blocks of them.

The levels are those of the Leiden algorithm (Traag, Waltman and van Eck, 2019).
"""

import numpy as np

from siftstream.graph.engine import moves
from siftstream.graph.engine.moves import VOLUME, Goal
from siftstream.graph.engine.network import Floats, Labels, Mask, Network, compact
from siftstream.graph.engine.quality import Partition, node_totals

_MOST_ROUNDS = 20
# A round that gains less than this share is the last.
_CONVERGED = 2e-4


class Refiner:
    def __init__(self, network: Network, random: np.random.Generator) -> None:
        self._network, self._totals, self._random = network, node_totals(network), random

    def partition(self, labels: Labels) -> Partition:
        return Partition.of(self._network, self._totals, compact(labels))

    def nudge(self, start: Partition) -> Partition:
        """Raise the evidence by moving single nodes."""
        goal = start.planted_goal()
        return self.partition(self._move(self._network, self._totals, start.labels, goal))

    def raise_evidence(self, best: Partition, settled: Mask | None = None) -> Partition:
        """Never merges everything into one cluster: the caller decides whether to split at all.

        Nodes that are `settled` may move singly or with their whole cluster, which is far cheaper
        than trying its parts.
        """
        for _ in range(_MOST_ROUNDS):
            found = self._round(best.labels, best.planted_goal(), settled)
            gain = found.evidence() - best.evidence()
            if gain > 0 and found.count > 1:
                best = found
            if best is not found or gain < _CONVERGED * abs(best.evidence()):
                break
        return best

    def raise_modularity(
        self, best: Partition, resolution: float, rounds: int = _MOST_ROUNDS
    ) -> Partition:
        goal = Goal(False, float(resolution), float(self._totals[:, VOLUME].sum()))
        for _ in range(rounds):
            earlier, best = best, self._round(best.labels, goal)
            if best.modularity(resolution) - earlier.modularity(resolution) < _CONVERGED / 10:
                break
        return best

    def _round(self, labels: Labels, goal: Goal, settled: Mask | None = None) -> Partition:
        network, totals = self._network, self._totals
        places = np.arange(network.size, dtype=np.int32)
        while True:
            labels = self._move(network, totals, labels, goal)
            if labels.max() + 1 == network.size:
                return self.partition(labels[places])
            blocks = self._blocks(network, totals, labels, goal, settled)
            count = int(blocks.max()) + 1
            totals = moves.add_up(network, totals, blocks, count)
            network = moves.contract(network, blocks, np.argsort(blocks, kind="stable"), count)
            lifted = np.empty(count, np.int32)
            lifted[blocks] = labels
            labels, places, settled = lifted, blocks[places], None

    def _move(self, network: Network, totals: Floats, labels: Labels, goal: Goal) -> Labels:
        labels, order = labels.copy(), self._random.permutation(network.size)
        clusters = moves.add_up(network, totals, labels, network.size + 1)
        moves.move_nodes(network, totals, labels, clusters, order, goal)
        return compact(labels)

    def _blocks(
        self, network: Network, totals: Floats, labels: Labels, goal: Goal, settled: Mask | None
    ) -> Labels:
        """Fewer blocks than nodes, none of which spans two clusters."""
        volumes = totals[:, VOLUME].copy()
        if goal.planted:
            # Blocks stop growing where they would split the cluster taken as a graph of its own.
            resolutions = 0.5 / np.bincount(labels, volumes)
        else:
            resolutions = np.full(network.size, goal.rate / goal.volume)
        blocks = np.arange(network.size, dtype=np.int32)
        order = self._random.permutation(network.size)
        if settled is not None:
            whole = (np.bincount(labels, settled) > np.bincount(labels) / 2)[labels]
            blocks[whole], order = network.size + labels[whole], order[~whole[order]]
        moves.gather_blocks(network, volumes, labels, order, resolutions, blocks)
        blocks = compact(blocks)
        return blocks if blocks.max() + 1 < network.size else labels
