"""The default method, for one connected component."""

import numpy as np

from siftstream.graph.engine.centres import Search
from siftstream.graph.engine.network import Labels, Network, Points
from siftstream.graph.engine.options import OptimiserName
from siftstream.graph.engine.quality import Partition
from siftstream.graph.engine.refinement import Refiner

_SAMPLE = 2000
# Refinement splits clusters, so it reaches any higher number from here.
_MOST_CENTRES = 256
# No cluster may fall below this share of an even one's size.
_LEAST_OF_EVEN = 0.4
# The last partition stands unless a new one beats it by this share, so that ids stay put.
_INERTIA = 0.005
# Below this many edges every candidate is worth refining.
_CHEAP_EDGES = 100_000
_FINALISTS = 3
# Below this many nats, a split must also reach this share of the best modularity.
_DECISIVE_EVIDENCE = 20
_SHARE_OF_MODULARITY = 0.8


def find_communities(
    network: Network,
    points: Points,
    optimiser: OptimiserName,
    random: np.random.Generator,
    earlier: Labels | None = None,
) -> Partition:
    """The partition with the most evidence, among those of two or more clusters if any is found."""
    refiner = Refiner(network, random)
    cheap = network.edges <= _CHEAP_EDGES
    search = Search(optimiser, population=8, iterations=10, sample=_SAMPLE)
    candidates: list[Partition] = []
    for clusters in _ladder(network.size):
        cut = refiner.partition(search.cut(points, clusters, _LEAST_OF_EVEN / clusters, random))
        nudged = refiner.nudge(cut) if cheap else cut
        candidates.append(nudged if nudged.count > 1 else cut)
        if _is_past_the_peak([candidate.evidence() for candidate in candidates]):
            break
    finalists = sorted(candidates, key=_merit, reverse=True)[: _FINALISTS if cheap else 1]
    # Small communities in heavy noise score poorly until they are refined.
    if all(finalist is not candidates[-1] for finalist in finalists):
        finalists.append(candidates[-1])
    candidates += map(refiner.raise_evidence, finalists)
    least_modularity = -np.inf
    if max(map(_merit, candidates)) < _DECISIVE_EVIDENCE:
        # Where no split clearly pays for itself, the evidence favours the one that changes least,
        # such as cutting off a few nodes.
        if cheap:
            candidates.append(refiner.raise_modularity(candidates[-1], 1))
        most = max(candidate.modularity() for candidate in candidates)
        least_modularity = min(most, most * _SHARE_OF_MODULARITY)
    best = max((each for each in candidates if each.modularity() >= least_modularity), key=_merit)
    if earlier is not None:
        kept = refiner.raise_evidence(refiner.partition(earlier))
        margin = _INERTIA * abs(best.evidence()) + 1
        if kept.modularity() >= least_modularity and _merit(kept) >= _merit(best) - margin:
            return kept
    return best


def refine_alone(refiner: Refiner, size: int, earlier: Labels | None) -> Partition:
    """Without bats: from single nodes by one round of modularity, and then by evidence."""
    found = refiner.raise_modularity(refiner.partition(np.arange(size, dtype=np.int32)), 1, 1)
    if earlier is not None and _merit(kept := refiner.partition(earlier)) >= _merit(found):
        found = kept
    return refiner.raise_evidence(found) if found.count > 1 else found


def raise_modularity(
    network: Network,
    found: Labels,
    resolution: float,
    random: np.random.Generator,
    earlier: Labels | None = None,
) -> Labels:
    """The best of several climbs over the whole graph: from `found`, and from single nodes."""
    refiner = Refiner(network, random)

    def climb(labels: Labels) -> Partition:
        return refiner.raise_modularity(refiner.partition(labels), resolution)

    restarts = min(10, 2 * _CHEAP_EDGES // network.edges + (earlier is None))
    starts = [found] + [np.arange(network.size, dtype=np.int32)] * restarts
    best = max(map(climb, starts), key=lambda partition: partition.modularity(resolution))
    if earlier is not None:
        kept = climb(earlier)
        if kept.modularity(resolution) >= best.modularity(resolution) * (1 - _INERTIA):
            return kept.labels
    return best.labels


def _ladder(nodes: int) -> list[int]:
    """2, 3, 4, 6, 8, 11, 16 and so on."""
    rungs = np.unique(np.round(np.sqrt(2) ** np.arange(2, 2 * np.log2(_MOST_CENTRES) + 1)))
    return [int(rung) for rung in rungs if rung <= nodes / 3]


def _is_past_the_peak(evidence: list[float]) -> bool:
    return max(evidence) > 0 and max(evidence[-3:]) < 0.9 * max(evidence)


def _merit(partition: Partition) -> float:
    return partition.evidence() if partition.count > 1 else -np.inf
