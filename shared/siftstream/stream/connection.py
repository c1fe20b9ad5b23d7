"""Making and dropping aiokafka's clients."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from aiokafka import AIOKafkaClient, AIOKafkaProducer
from aiokafka.errors import KafkaError
from aiokafka.producer import sender

from siftstream.settings import KafkaSettings

# Failures of Kafka or the network, as opposed to those of a record or of our code.
OUTAGES = (KafkaError, OSError)
REQUEST_SECONDS = 15
# An open transaction holds up every consumer downstream, so a dead worker's must end soon.
TRANSACTION_SECONDS = 10

# Kafka finishes a commit just after confirming it, and turns the next transaction away until
# then. aiokafka would wait 20 ms each time, which is more than a whole batch takes.
sender.BACKOFF_OVERRIDE = 0.002


def client_options(kafka: KafkaSettings) -> dict[str, Any]:
    """What every kind of client is given."""
    return {
        "bootstrap_servers": [broker.strip() for broker in kafka.brokers.split(",")],
        "request_timeout_ms": REQUEST_SECONDS * 1000,
        "client_id": "siftstream",
    }


@asynccontextmanager
async def open_client(kafka: KafkaSettings) -> AsyncIterator[AIOKafkaClient]:
    client = AIOKafkaClient(**client_options(kafka))
    try:
        await client.bootstrap()
        yield client
    finally:
        await client.close()


@asynccontextmanager
async def open_producer(
    kafka: KafkaSettings, transactional_id: str | None = None
) -> AsyncIterator[AIOKafkaProducer]:
    """Starting with a transactional id fences whoever used it before.

    Leaving drops whatever is unconfirmed: wait for each delivery that matters.
    """
    producer = AIOKafkaProducer(
        **client_options(kafka),
        enable_idempotence=True,
        transactional_id=transactional_id and kafka.prefix + transactional_id,
        transaction_timeout_ms=TRANSACTION_SECONDS * 1000,
        retry_backoff_ms=20,
    )
    try:
        async with asyncio.timeout(2 * REQUEST_SECONDS):
            await producer.start()
        yield producer
    finally:
        # `stop()` flushes first, which never ends while the brokers are away.
        producer._closed = True
        task = producer._sender.sender_task
        while task and not task.done():
            task.cancel()
            await asyncio.sleep(0)
        with suppress(*OUTAGES):
            await producer.client.close()


def describe(error: BaseException) -> str:
    """An outage in a few words, for logs and one-line errors."""
    name = type(error).__name__
    return str(error) if name in str(error) else f"{name}: {error}".removesuffix(": ")
