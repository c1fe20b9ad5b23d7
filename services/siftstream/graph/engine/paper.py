"""The method as Boulouard et al. (2018) give it: a flat layout of the whole graph, then bats."""

from dataclasses import replace

import numpy as np

from siftstream.errors import UserError
from siftstream.graph.engine import layout
from siftstream.graph.engine.centres import Search
from siftstream.graph.engine.davies_bouldin import davies_bouldin
from siftstream.graph.engine.network import Labels, Network, Points, shared_neighbours
from siftstream.graph.engine.options import Options
from siftstream.graph.engine.quality import Partition, node_totals

_LEAST_SHARE = 0.05
_MOST_CLUSTERS_TRIED = 10
_SEARCH = Search("bat", population=50, iterations=200, sample=20_000)
_GLANCE = replace(_SEARCH, iterations=40, sample=1000)
# A flat layout has many equilibria, and some separate the clusters better than others.
_LAYOUTS = 5
# Keeps components that no edge joins from drifting apart for ever.
_GRAVITY = 0.01


def cluster_flat(
    network: Network, points: Points, dimensions: int, options: Options, random: np.random.Generator
) -> Labels:
    """Leaves the layout that it chose in `points`."""
    if options.clusters and options.clusters > network.size / 2:
        raise UserError(f"{network.size} nodes are too few for {options.clusters} clusters")
    if not network.size:
        return np.zeros(0, np.int32)
    forced = _with_related_nodes_closer(network)
    layouts = [points] + [
        layout.scatter(len(points), dimensions, random) for _ in range(1, _LAYOUTS)
    ]
    for each in layouts:
        layout.relax(forced, each, layout.sweeps_for(network, 400), random, gravity=_GRAVITY)
    clusters = options.clusters or _choose_count(network, points[:, :dimensions], random)
    if clusters == 1:
        return np.zeros(network.size, np.int32)
    least_share = min(_LEAST_SHARE, 0.5 / clusters)

    def promise(candidate: Points) -> float:
        flat = candidate[:, :dimensions]
        return davies_bouldin(flat, _GLANCE.cut(flat, clusters, least_share, random))

    points[:] = min(layouts, key=promise)
    search = replace(_SEARCH, optimiser=options.optimiser)
    return search.cut(points[:, :dimensions], clusters, least_share, random)


def _choose_count(network: Network, points: Points, random: np.random.Generator) -> int:
    """The count with the lowest index, among those that reach half of the best modularity.

    Without that condition the index often prefers to cut off one far corner of the layout.
    """
    counts, totals = (
        range(2, min(_MOST_CLUSTERS_TRIED, network.size // 3) + 1),
        node_totals(network),
    )
    cuts = {count: _GLANCE.cut(points, count, _LEAST_SHARE, random) for count in counts}
    modularity = {n: Partition.of(network, totals, cuts[n]).modularity() for n in counts}
    sound = [n for n in counts if modularity[n] > max(0, *modularity.values()) / 2]
    return min(sound, key=lambda count: davies_bouldin(points, cuts[count]), default=1)


def _with_related_nodes_closer(network: Network) -> Network:
    """Stands in for the paper's FFDP: an edge pulls harder the more neighbours its ends share."""
    pulls = network._replace(weights=network.weights * (1 + shared_neighbours(network, 1)) ** 2)
    return Network.of(pulls.matrix().maximum(pulls.matrix().T))
