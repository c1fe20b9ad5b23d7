"""Sets Kafka's client quotas, which confluent-kafka cannot."""

import asyncio
from contextlib import contextmanager

from aiokafka.protocol.types import Array, Boolean, Float64, Int16, Int32, Schema, String

from siftstream.kafka.connection import open_client
from siftstream.kafka.requests import _api, check
from siftstream.program.settings import KafkaSettings

_TEXT = String("utf-8")
_ENTITY = Array(("type", _TEXT), ("name", _TEXT))
_CHANGES = Array(("key", _TEXT), ("value", Float64), ("remove", Boolean))
_ALTER_CLIENT_QUOTAS = _api(
    49, 0,
    Schema(("entries", Array(("entity", _ENTITY), ("ops", _CHANGES))), ("validate_only", Boolean)),
    throttle_time_ms=Int32,
    entries=Array(("error_code", Int16), ("message", _TEXT), ("entity", _ENTITY)),
)  # fmt: skip


@contextmanager
def quota(brokers, **rates):
    """Holds for siftstream's clients alone: `quota(brokers, consumer_byte_rate=2**20)`."""
    asyncio.run(_alter(brokers, rates, remove=False))
    yield
    asyncio.run(_alter(brokers, rates, remove=True))


async def _alter(brokers, rates, remove):
    class Request:
        def prepare(self, _):
            changes = [(name, float(rate), remove) for name, rate in rates.items()]
            return _ALTER_CLIENT_QUOTAS([([("client-id", "siftstream")], changes)], False)

    async with open_client(KafkaSettings(brokers)) as client:
        response = await client.send(client.get_random_node(), Request())
    check(response.entries[0][0])
