"""The XML lane."""

from typing import Any

from siftstream.runtime.lane import Lane, Streaming
from siftstream.xml import cli
from siftstream.xml.settings import Settings
from siftstream.xml.topics import XML_VERSIONS


def _streaming() -> Streaming[Settings, Any]:
    from siftstream.xml import demo, routes, topology

    return Streaming(topology=topology.build, routes=routes.router, demo=demo.traffic)


LANE = Lane(
    name="xml",
    settings=Settings,
    inputs=[XML_VERSIONS],
    commands=cli.app,
    records=cli.records,
    streaming=_streaming,
)
