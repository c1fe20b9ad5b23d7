"""Starts the embedded Kafka again when it dies, and gives up when that does not help."""

import asyncio
import logging
import time
from collections import deque

from siftstream.broker.embedded import EmbeddedKafka
from siftstream.errors import UserError

log = logging.getLogger(__name__)

_MOST_RESTARTS, _WITHIN_SECONDS = 3, 600


async def supervise(kafka: EmbeddedKafka) -> None:
    """Runs until cancelled, or raises `UserError` with the cause."""
    restarts = deque[float](maxlen=_MOST_RESTARTS)
    while True:
        await asyncio.sleep(0.2)
        for node in kafka.nodes:
            if not node.has_ended():
                continue
            cause = node.cause_of_end()
            keeps_dying = (
                len(restarts) == _MOST_RESTARTS and time.monotonic() < restarts[0] + _WITHIN_SECONDS
            )
            if keeps_dying or node.is_out_of_space():
                raise UserError(f"the embedded Kafka has stopped: {cause}")
            log.error("the embedded Kafka has stopped; starting it again", extra={"cause": cause})
            restarts.append(time.monotonic())
            node.stop()
            await asyncio.to_thread(kafka.start, node)
