"""The default method, for one connected component."""

import numpy as np

from siftstream.graph.engine import layout
from siftstream.graph.engine.centres import Search
from siftstream.graph.engine.moves import SIZE
from siftstream.graph.engine.network import Labels, Points
from siftstream.graph.engine.options import OptimiserName
from siftstream.graph.engine.quality import Partition
from siftstream.graph.engine.refinement import SMALL_EDGES, Refiner

_SAMPLE = 2000
# Refinement splits clusters, so it reaches any higher number from here.
_MOST_CENTRES = 256
# No cluster may fall below this share of an even one's size.
_LEAST_OF_EVEN = 0.4
# The last partition stands unless a new one beats it by this share, so that ids stay put.
INERTIA = 0.005
# Below this many edges, a further climb costs little.
CHEAP_EDGES = 100_000
_BLOCK_RESOLUTION, _BLOCK_SWEEPS, _MOST_BLOCK_CENTRES = 2, 30, 32
_PLAIN_SHARE, _CLEAR_EVIDENCE_PER_EDGE, _CLEAR_EVIDENCE_PER_NODE = 0.8, 0.4, 10
# In heavy noise, a layout of 40 sweeps has lost clusters that one of 80 shows.
_MOST_SWEEPS_OF_LARGE = 100
_FINALISTS = 3
# A cut of the blocks with less of the evidence that they reach alone is not refined.
_PROMISING_SHARE = 0.3
# Below this many nats, a split must also reach this share of the best modularity.
DECISIVE_EVIDENCE = 20
SHARE_OF_MODULARITY = 0.8


def find_communities(
    refiner: Refiner,
    points: Points,
    optimiser: OptimiserName,
    random: np.random.Generator,
    earlier: Labels | None = None,
) -> Partition:
    """The partition with the most evidence, among those of two or more clusters if any is found.

    Leaves the component's layout in `points`.
    """
    edges, search = refiner.network.edges, Search(optimiser, 8, iterations=10, sample=_SAMPLE)
    candidates = _search_blocks(refiner, points, search, random) if edges > SMALL_EDGES else []
    candidates = candidates or _search_nodes(refiner, points, search, random)
    least_modularity = -np.inf
    if max(map(_merit, candidates)) < DECISIVE_EVIDENCE:
        # Where no split clearly pays for itself, the evidence favours the one that changes least,
        # such as cutting off a few nodes.
        if edges <= CHEAP_EDGES:
            candidates.append(refiner.raise_modularity(candidates[-1], 1))
        most = max(candidate.modularity() for candidate in candidates)
        least_modularity = min(most, most * SHARE_OF_MODULARITY)
    best = max((each for each in candidates if each.modularity() >= least_modularity), key=_merit)
    if earlier is not None:
        kept = refiner.raise_evidence(refiner.partition(earlier))
        margin = INERTIA * abs(best.evidence) + 1
        if kept.modularity() >= least_modularity and _merit(kept) >= _merit(best) - margin:
            return kept
    return best


def _search_nodes(
    refiner: Refiner, points: Points, search: Search, random: np.random.Generator
) -> list[Partition]:
    cheap, sweeps = refiner.network.edges <= SMALL_EDGES, layout.sweeps_for(refiner.network)
    sweeps = sweeps if cheap else min(sweeps, _MOST_SWEEPS_OF_LARGE)
    layout.relax(refiner.network, points, sweeps, random)
    cuts: list[Partition] = []
    for clusters in _ladder(len(points) / 3)[:: 1 if cheap else 2]:
        cut = refiner.partition(search.cut(points, clusters, _LEAST_OF_EVEN / clusters, random))
        nudged = refiner.nudge(cut) if cheap else cut
        cuts.append(nudged if nudged.count > 1 else cut)
        if _is_past_the_peak([each.evidence for each in cuts]):
            break
    finalists = sorted(cuts, key=_merit, reverse=True)[: _FINALISTS if cheap else 1]
    # Small communities in heavy noise score poorly until they are refined.
    if all(finalist is not cuts[-1] for finalist in finalists):
        finalists.append(cuts[-1])
    return cuts + list(map(refiner.raise_evidence, finalists))


def _search_blocks(
    refiner: Refiner, points: Points, search: Search, random: np.random.Generator
) -> list[Partition]:
    """Lay out and cut blocks of closely tied nodes, which are far fewer than the nodes.

    Blocks can mix communities that a layout of nodes would part. So this gives nothing where
    noise is heavy.
    """
    blocks = refiner.gather(_BLOCK_RESOLUTION)
    coarse = refiner.contracted(blocks)
    spots = layout.scatter(coarse.network.size, points.shape[1], random)
    layout.relax(coarse.network, spots, _BLOCK_SWEEPS, random)
    cuts = [
        coarse.partition(search.cut(spots, clusters, _LEAST_OF_EVEN / clusters, random))
        for clusters in _ladder(min(len(spots) / 3, _MOST_BLOCK_CENTRES))[::2]
    ]
    # Where communities are plain, the blocks are nearly the answer.
    best = coarse.raise_evidence(coarse.singletons())
    for cut in sorted(cuts, key=_merit)[-1:]:
        if _merit(best) <= 0 or _merit(cut) > _PROMISING_SHARE * best.evidence:
            best = max(coarse.raise_evidence(cut), best, key=_merit)
    # A cluster that is mostly one block is not worth taking apart again.
    settled = (np.bincount(blocks) > best.totals[best.labels, SIZE] / 2)[blocks]
    network = refiner.network
    clear = min(_CLEAR_EVIDENCE_PER_EDGE * network.edges, _CLEAR_EVIDENCE_PER_NODE * network.size)
    if settled.mean() < _PLAIN_SHARE and best.evidence <= clear:
        return []
    layout.place_among_neighbours(network, blocks, spots, points)
    return [refiner.raise_evidence(Partition(best.labels[blocks], best.totals), settled)]


def refine_alone(refiner: Refiner, earlier: Labels | None) -> Partition:
    """Without bats: from single nodes by one round of modularity, and then by evidence."""
    found = refiner.raise_modularity(refiner.singletons(), 1, 1)
    if earlier is not None and _merit(kept := refiner.partition(earlier)) >= _merit(found):
        found = kept
    return refiner.raise_evidence(found) if found.count > 1 else found


def _ladder(most: float) -> list[int]:
    """2, 3, 4, 6, 8, 11, 16 and so on."""
    rungs = np.unique(np.round(np.sqrt(2) ** np.arange(2, 2 * np.log2(_MOST_CENTRES) + 1)))
    return [int(rung) for rung in rungs if rung <= most]


def _is_past_the_peak(evidence: list[float]) -> bool:
    return max(evidence) > 0 and max(evidence[-3:]) < 0.9 * max(evidence)


def _merit(partition: Partition) -> float:
    return partition.evidence if partition.count > 1 else -np.inf
