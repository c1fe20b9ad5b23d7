"""One clustering in a new process: `python cold.py METHOD EDGES.npy`. It imports only its own."""

import sys
import time

import numpy as np


def ours(edges, nodes):
    from siftstream.graph import Graph, cluster

    graph = Graph.from_numbered(list(map(str, range(nodes))), edges.ravel(), np.ones(len(edges)))
    return lambda: cluster(graph)


def leiden(edges, nodes):
    import igraph

    graph = igraph.Graph(nodes, edges)
    return lambda: graph.community_leiden("modularity")


def plm(edges, nodes):
    import networkit

    graph = networkit.Graph(nodes)
    graph.addEdges(tuple(np.ascontiguousarray(edges.T, np.uint64)))
    return networkit.community.PLM(graph).run


if __name__ == "__main__":
    given = np.load(sys.argv[2])
    clustering = globals()[sys.argv[1]](given, int(given.max()) + 1)
    started = time.perf_counter()
    clustering()
    print(time.perf_counter() - started)
