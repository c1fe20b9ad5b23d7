"""igraph's Leiden for modularity. igraph is under the GPL, so only benchmarks use it."""

import random
import time

import igraph
import numpy as np


def leiden(graph, seed, iterations=-1):
    """Labels, modularity and seconds. By default it iterates until nothing changes."""
    sources, targets, _ = graph.network.pairs()
    peer = igraph.Graph(len(graph.names), np.column_stack([sources, targets]))
    random.seed(seed)
    start = time.perf_counter()
    found = peer.community_leiden("modularity", n_iterations=iterations)
    seconds = time.perf_counter() - start
    return np.array(found.membership), found.modularity, seconds
