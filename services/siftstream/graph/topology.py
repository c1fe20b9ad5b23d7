"""The graph lane: collections of edges, re-clustered on a schedule."""

from dataclasses import replace
from functools import partial

import numpy as np

from siftstream.collections.method import Method, Reserved
from siftstream.collections.settings import WindowSettings
from siftstream.collections.topology import Derived, PeriodicTopology, periodic_topology
from siftstream.graph.edges import FIELDS, edge_metadata, parse_edge, users_record
from siftstream.graph.engine import layout
from siftstream.graph.engine.kinds import RINGS
from siftstream.graph.engine.network import Network, shared_neighbours
from siftstream.graph.engine.options import Options
from siftstream.graph.job import recluster
from siftstream.graph.labels import describe
from siftstream.graph.settings import Settings
from siftstream.graph.spam import SpamEdges
from siftstream.graph.topics import GRAPH_ASSIGNMENTS, GRAPH_CLUSTERS, GRAPH_EDGES


def build(settings: Settings) -> PeriodicTopology:
    rings = settings.graph_rings
    usual = WindowSettings(
        window_seconds=settings.graph_window_seconds, window_items=settings.graph_window_items
    )
    ties = WindowSettings(
        window_seconds=settings.graph_rings_seconds, window_items=settings.graph_rings_items
    )
    options = Options(objective=settings.graph_objective, seed=settings.graph_seed)
    method = Method(
        lane="graph",
        input=GRAPH_EDGES,
        probe=b'{"source": "a", "target": "b"}',
        parse=parse_edge,
        fields=FIELDS,
        metadata=edge_metadata,
        run=partial(recluster, options=options, rings=rings),
        results=GRAPH_CLUSTERS,
        assignments=GRAPH_ASSIGNMENTS,
        member_field="node",
        sorts_items=False,
        describe=describe,
        settings=usual,
        reserved={RINGS: Reserved(ties, users_record)} if rings else {},
        interval_seconds=settings.graph_interval,
        timeout_seconds=settings.graph_timeout,
    )
    derived = [Derived(RINGS, SpamEdges(settings.graph_rings_rate))] if rings else []
    return replace(periodic_topology(method, derived), warm_up=_warm_up)


def _warm_up() -> None:
    """Only large graphs, and those whose clusters blend, need these kernels."""
    edge = Network(np.arange(3, dtype=np.int32), np.array([1, 0], np.int32), np.ones(2))
    shared_neighbours(edge, 1)
    spots = layout.scatter(2, 2, np.random.default_rng(0))
    layout.place_among_neighbours(edge, edge.neighbours, spots, spots.copy())
