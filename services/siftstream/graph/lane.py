"""The graph lane."""

from typing import Any

from siftstream.graph import cli
from siftstream.graph.engine.kinds import RINGS
from siftstream.graph.settings import Settings
from siftstream.graph.topics import GRAPH_EDGES
from siftstream.runtime.lane import Lane, Streaming


def _streaming() -> Streaming[Settings, Any]:
    from siftstream.graph import demo, routes, topology

    return Streaming(topology=topology.build, routes=routes.router, demo=demo.traffic)


LANE = Lane(
    name="graph",
    settings=Settings,
    inputs=[GRAPH_EDGES],
    reserved=[RINGS],
    commands=cli.app,
    records=cli.records,
    streaming=_streaming,
)
