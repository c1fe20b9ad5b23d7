"""The SMS lane."""

from typing import Any

from siftstream.runtime.lane import Lane, Streaming
from siftstream.sms import cli
from siftstream.sms.settings import Settings
from siftstream.sms.topics import SMS_FEEDBACK, SMS_INBOUND


def _streaming() -> Streaming[Settings, Any]:
    from siftstream.sms import demo, routes, topology
    from siftstream.sms.gateways.smpp import server

    return Streaming(
        topology=topology.build,
        routes=routes.router,
        demo=demo.traffic,
        background=topology.background,
        server=server.serving,
    )


LANE = Lane(
    name="sms",
    settings=Settings,
    inputs=[SMS_INBOUND, SMS_FEEDBACK],
    commands=cli.app,
    records=cli.records,
    streaming=_streaming,
)
