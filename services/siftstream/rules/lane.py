"""The rules lane."""

from typing import Any

from siftstream.rules import cli, why_spam
from siftstream.rules.settings import Settings
from siftstream.rules.topics import RULES_RECORDS
from siftstream.runtime.lane import Lane, Streaming


def _streaming() -> Streaming[Settings, Any]:
    from siftstream.rules import demo, routes, topology

    return Streaming(topology=topology.build, routes=routes.router, demo=demo.traffic)


LANE = Lane(
    name="rules",
    settings=Settings,
    inputs=[RULES_RECORDS],
    reserved=[why_spam.COLLECTION],
    commands=cli.app,
    records=cli.records,
    streaming=_streaming,
)
