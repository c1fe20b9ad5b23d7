"""The graph lane: collections of edges, re-clustered on a schedule."""

from functools import partial

from siftstream.collections.collection import Window
from siftstream.collections.method import Method
from siftstream.collections.topology import Derived, PeriodicTopology, periodic_topology
from siftstream.graph.edges import parse_edge
from siftstream.graph.engine.kinds import RINGS
from siftstream.graph.engine.options import Options
from siftstream.graph.job import recluster
from siftstream.graph.settings import Settings
from siftstream.graph.spam import SpamEdges
from siftstream.graph.topics import GRAPH_ASSIGNMENTS, GRAPH_CLUSTERS, GRAPH_EDGES
from siftstream.verdicts.topics import SMS_SPAM


def build(settings: Settings) -> PeriodicTopology:
    rings = settings.graph_rings
    usual = Window(settings.graph_window_seconds, settings.graph_window_items)
    own = {RINGS: Window(settings.graph_rings_seconds, settings.graph_rings_items)} if rings else {}
    options = Options(objective=settings.graph_objective, seed=settings.graph_seed)
    method = Method(
        lane="graph",
        input=GRAPH_EDGES,
        probe=b'{"source": "a", "target": "b"}',
        parse=parse_edge,
        run=partial(recluster, options=options, rings=rings),
        results=GRAPH_CLUSTERS,
        assignments=GRAPH_ASSIGNMENTS,
        member_field="node",
        sorts_items=False,
        window=lambda collection: own.get(collection, usual),
        interval_seconds=settings.graph_interval,
        timeout_seconds=settings.graph_timeout,
    )
    derived = [Derived(SMS_SPAM, RINGS, SpamEdges(settings.graph_rings_rate))] if rings else []
    return periodic_topology(method, derived)
