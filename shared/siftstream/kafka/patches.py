"""What we change in aiokafka. `tests/stream/test_aiokafka.py` pins all that we assume of it."""

import asyncio
import logging
import math
import time
from collections.abc import Callable
from typing import Any

from aiokafka import AIOKafkaClient
from aiokafka.client import ConnectionGroup
from aiokafka.conn import AIOKafkaConnection, CloseReason
from aiokafka.producer import sender
from aiokafka.protocol.metadata import MetadataRequest

from siftstream.program.logs import warn_sparingly

log = logging.getLogger(__name__)

_send = AIOKafkaConnection.send


def apply() -> None:
    # Kafka finishes a commit just after confirming it, and turns the next transaction away until
    # then. aiokafka would wait 20 ms each time, which is more than a whole batch takes.
    sender.BACKOFF_OVERRIDE = 0.002
    AIOKafkaConnection.throttled_until = -math.inf
    AIOKafkaConnection.send = _send_with_care
    AIOKafkaConnection._read = staticmethod(_read_and_let_go)


def throttled_seconds(client: AIOKafkaClient) -> float:
    """How much longer a quota holds up the client's writes."""
    ends = [
        connection.throttled_until
        for (_, group), connection in client._conns.items()
        if group == ConnectionGroup.DEFAULT
    ]
    return max(0.0, float(max(ends, default=0)) - time.monotonic())


async def _read_and_let_go(weak_connection: Callable[[], Any]) -> None:
    """aiokafka's loop holds each answer until the next, and a fetch's is megabytes."""
    reader = weak_connection() and weak_connection()._reader
    while reader:
        frame = await reader.readexactly(int.from_bytes(await reader.readexactly(4)))
        if (connection := weak_connection()) is None:
            return
        connection._handle_frame(frame)
        del frame, connection


async def _send_with_care(connection: AIOKafkaConnection, request: Any, **options: Any) -> Any:
    # A broker reads nothing from a connection that it throttles, so the request would time out.
    if (pause := connection.throttled_until - time.monotonic()) > 0:
        await asyncio.sleep(pause)
    # Just after a reset, uvloop answers a write with a RuntimeError that ends aiokafka's tasks.
    if connection._writer and connection._writer.is_closing():
        connection.close(CloseReason.CONNECTION_BROKEN)
    # Asking about a deleted topic would have the broker create it with its own defaults.
    if type(request) is MetadataRequest:
        request._allow_auto_topic_creation = False
    response = await _send(connection, request, **options)
    if milliseconds := getattr(response, "throttle_time_ms", 0):
        connection.throttled_until = time.monotonic() + milliseconds / 1000
        warn_sparingly(log, "a Kafka quota is slowing this client down")
    return response
