"""The document lane."""

from typing import Any

from siftstream.docs import cli
from siftstream.docs.settings import Settings
from siftstream.docs.topics import CAMPAIGNS, DOCS_INBOUND
from siftstream.runtime.lane import Lane, Streaming


def _streaming() -> Streaming[Settings, Any]:
    from siftstream.docs import demo, routes, topology

    return Streaming(topology=topology.build, routes=routes.router, demo=demo.traffic)


LANE = Lane(
    name="docs",
    settings=Settings,
    inputs=[DOCS_INBOUND],
    reserved=[CAMPAIGNS],
    commands=cli.app,
    records=cli.records,
    streaming=_streaming,
)
