"""igraph's Leiden and NetworKit's PLM. igraph is under the GPL, so only benchmarks use it."""

import random
import time

import igraph
import networkit
import numpy as np


def leiden(graph, seed, iterations=-1):
    """Labels, modularity and seconds. By default it runs until nothing changes."""
    sources, targets, weights = graph.network.pairs()
    peer = igraph.Graph(len(graph.names), np.column_stack([sources, targets]))
    random.seed(seed)
    given = weights.tolist() if np.ptp(weights) else None
    found, seconds = timed(peer.community_leiden, "modularity", given, n_iterations=iterations)
    return np.array(found.membership), found.modularity, seconds


def plm(graph, seed):
    """Labels and seconds of the parallel Louvain method, on all cores, without weights."""
    ends = tuple(end.astype(np.uint64) for end in graph.network.pairs()[:2])
    peer = networkit.Graph(len(graph.names))
    peer.addEdges(ends)
    networkit.setSeed(seed, False)
    found, seconds = timed(networkit.community.PLM(peer).run)
    return np.array(found.getPartition().getVector()), seconds


def timed(function, *arguments, **options):
    """The result, and the seconds that it took."""
    started = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - started
