"""Clustering for modularity: when it is asked for, and where the evidence is a poor guide."""

import numpy as np

from siftstream.graph.engine.communities import (
    CHEAP_EDGES,
    DECISIVE_EVIDENCE,
    INERTIA,
    SHARE_OF_MODULARITY,
)
from siftstream.graph.engine.network import Labels, Network, shared_neighbours
from siftstream.graph.engine.quality import Partition
from siftstream.graph.engine.refinement import Refiner

_MOST_RESTARTS, _FALLBACK_RESTARTS = 10, 3
_FAINT_EVIDENCE_PER_NODE, _FAINT_MODULARITY = 0.3, 0.15
# Clusters blend if merging them takes in this share of the weight between clusters, and if the
# ends of those edges share this many neighbours for each that the ends of an inner edge do.
_BLENDING_SHARE, _BLENDING_OVERLAP = 0.12, 0.22
# Where nodes have at most this many neighbours on average, they share few in any case.
_FEW_NEIGHBOURS, _SHARE_IF_FEW, _OVERLAP_IF_FEW = 5, 0.5, 0.03
# A graph that ties this share of all pairs is a matrix of similarities, unless it is tiny.
_FULL_SHARE, _LEAST_FULL_DEGREE = 0.5, 30
# Shared neighbours are counted for a sample of nodes, along about this many paths of two edges.
_MOST_PATHS = 20_000_000
# In a nearest-neighbour graph nearly every node has this share of the median degree.
_LEAST_OF_MEDIAN_DEGREE = 0.6


def maximise(refiner: Refiner, found: Labels, resolution: float, earlier: Labels | None) -> Labels:
    """The best of several climbs: from `found`, and from single nodes."""
    restarts = min(_MOST_RESTARTS, 2 * CHEAP_EDGES // refiner.network.edges + (earlier is None))
    return _best_climb(refiner, found, earlier, resolution, restarts).labels


def reconsider(
    refiner: Refiner, found: Partition, earlier: Labels | None, share: float, is_main: bool
) -> Partition:
    """`found`, unless its evidence is faint or its clusters blend into each other.

    Faint evidence pays for too few clusters. In a graph of similarities every part of a cluster
    is denser than the whole, so the evidence pays for too many. At a resolution of the
    component's `share` of all weight, its modularity is the whole graph's.
    """
    network = refiner.network
    restarts = min(_FALLBACK_RESTARTS, CHEAP_EDGES // network.edges + 1)
    if is_main and found.count > 1 and _is_faint(found):
        climbed = _best_climb(refiner, found.labels, earlier, share, restarts)
        # Modularity goes on to cut up two plain halves, for little gain.
        halves = (
            found.count == 2 and found.modularity() >= SHARE_OF_MODULARITY * climbed.modularity()
        )
        return found if halves else climbed
    if found.count > 1 and _has_even_degrees(network) and _blends(refiner, found, share):
        return _best_climb(refiner, found.labels, earlier, share, restarts)
    return found


def _is_faint(found: Partition) -> bool:
    least = max(DECISIVE_EVIDENCE, _FAINT_EVIDENCE_PER_NODE * len(found.labels))
    return found.evidence < least or found.modularity() < _FAINT_MODULARITY


def _has_even_degrees(network: Network) -> bool:
    """As graphs of similarities do. Those of people, citations and links have hubs and leaves."""
    degrees = np.diff(network.starts)
    low, median = np.quantile(degrees, [0.05, 0.5])
    return bool(degrees.std() < degrees.mean() or low >= _LEAST_OF_MEDIAN_DEGREE * median)


def _blends(refiner: Refiner, found: Partition, resolution: float) -> bool:
    """Whether modularity would merge the clusters, along edges that are like those inside them."""
    network = refiner.network
    degree = 2 * network.edges / network.size
    if degree > max(_FULL_SHARE * network.size, _LEAST_FULL_DEGREE):
        return True
    clusters = refiner.contracted(found.labels)
    merged = clusters.raise_modularity(clusters.singletons(), resolution).labels
    ties = clusters.network
    share = ties.within(merged).weights.sum() / ties.weights.sum()
    if share <= _BLENDING_SHARE:
        return False
    has_few = degree <= _FEW_NEIGHBOURS and share > _SHARE_IF_FEW
    overlap = _OVERLAP_IF_FEW if has_few else _BLENDING_OVERLAP
    step = int(np.square(np.diff(network.starts), dtype=float).sum() / _MOST_PATHS) + 1
    owners = network.owners()
    sampled = owners % step == 0
    shared = shared_neighbours(network, step)[sampled]
    ones, others = found.labels[owners[sampled]], found.labels[network.neighbours[sampled]]
    inner, taken_in = (
        shared[ones == others],
        shared[(ones != others) & (merged[ones] == merged[others])],
    )
    return bool(taken_in.sum() * len(inner) > overlap * inner.sum() * len(taken_in))


def _best_climb(
    refiner: Refiner, found: Labels, earlier: Labels | None, resolution: float, restarts: int
) -> Partition:
    starts = [refiner.partition(found)] + [refiner.singletons()] * restarts
    climbs = (refiner.raise_modularity(start, resolution) for start in starts)
    best = max(climbs, key=lambda partition: partition.modularity(resolution))
    if earlier is not None:
        kept = refiner.raise_modularity(refiner.partition(earlier), resolution)
        if kept.modularity(resolution) >= best.modularity(resolution) * (1 - INERTIA):
            return kept
    return best
