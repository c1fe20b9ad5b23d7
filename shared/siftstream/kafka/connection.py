"""Making and dropping aiokafka's clients."""

import asyncio
import functools
import ssl
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeAlias, TypeVar
from weakref import WeakSet

from aiokafka import AIOKafkaClient, AIOKafkaProducer, TopicPartition, errors
from aiokafka.conn import create_conn, get_ip_port_afi

from siftstream.errors import UserError
from siftstream.kafka import patches
from siftstream.program.settings import KafkaSettings

Client: TypeAlias = AIOKafkaClient
Producer: TypeAlias = AIOKafkaProducer
Partition: TypeAlias = TopicPartition

# Failures of Kafka or the network, as opposed to those of a record or of our code.
OUTAGES = (errors.KafkaError, OSError)
REQUEST_SECONDS = 15
# An open transaction holds up every consumer downstream, so a dead worker's must end soon.
TRANSACTION_SECONDS = 10
CLOSE_SECONDS = 3

# Another producer has started with the same transactional id.
FENCED = (errors.ProducerFenced, errors.InvalidProducerEpoch)
_DENIED = (
    errors.TopicAuthorizationFailedError,
    errors.GroupAuthorizationFailedError,
    errors.ClusterAuthorizationFailedError,
    errors.TransactionalIdAuthorizationFailed,
)

Answer = TypeVar("Answer")

_closed = WeakSet[AIOKafkaClient]()
patches.apply()


async def client_options(kafka: KafkaSettings) -> dict[str, Any]:
    """What every kind of client is given."""
    return {
        "bootstrap_servers": await _first_to_answer(kafka),
        "request_timeout_ms": REQUEST_SECONDS * 1000,
        "client_id": "siftstream",
    } | _security(kafka)


async def _first_to_answer(kafka: KafkaSettings) -> str:
    """Ask all brokers at once.

    aiokafka waits out each silent one in turn, and then reports a bad certificate, a bad password
    and a closed port in the same words.
    """

    async def greet(broker: str) -> str:
        host, port, _ = get_ip_port_afi(broker)
        options = {"request_timeout_ms": REQUEST_SECONDS * 1000} | _security(kafka)
        (await create_conn(host, port, **options)).close()
        return broker

    greetings = [asyncio.create_task(greet(broker.strip())) for broker in kafka.brokers.split(",")]
    try:
        for greeting in asyncio.as_completed(greetings):
            with suppress(*OUTAGES):
                return await greeting
        return await greetings[0]
    finally:
        for greeting in greetings:
            greeting.cancel()


@functools.cache
def _security(kafka: KafkaSettings) -> dict[str, Any]:
    protocol = "SSL" if kafka.uses_tls else "PLAINTEXT"
    options: dict[str, Any] = {"security_protocol": protocol}
    if kafka.uses_tls:
        try:
            options["ssl_context"] = ssl.create_default_context(cafile=kafka.kafka_ca)
            if kafka.kafka_cert:
                options["ssl_context"].load_cert_chain(kafka.kafka_cert, kafka.kafka_key, "")
        except OSError as error:
            raise UserError(f"cannot load Kafka's TLS files: {error.strerror}") from error
    if kafka.kafka_sasl:
        options |= {
            "security_protocol": f"SASL_{protocol}",
            "sasl_mechanism": kafka.kafka_sasl.upper(),
            "sasl_plain_username": kafka.kafka_username,
            "sasl_plain_password": kafka.kafka_password,
        }
    return options


async def close_apart(closing: Coroutine[Any, Any, None]) -> None:
    """Close a client on a task of its own.

    aiokafka swallows a cancellation that arrives meanwhile, raises what its tasks once failed
    with, and waits for a silent broker to take all that was written to it.
    """
    await asyncio.wait([asyncio.create_task(closing)], timeout=CLOSE_SECONDS)


@asynccontextmanager
async def open_client(kafka: KafkaSettings) -> AsyncIterator[AIOKafkaClient]:
    client = AIOKafkaClient(**await client_options(kafka))
    try:
        await client.bootstrap()
        yield client
    finally:
        await close_apart(_close(client))


async def _close(client: AIOKafkaClient) -> None:
    _closed.add(client)
    # aiokafka would leave those who wait for metadata waiting for ever.
    if client._md_update_fut:
        client._md_update_fut.set_result(False)
    await client.close()


async def retrying(client: AIOKafkaClient, ask: Callable[[], Awaitable[Answer]]) -> Answer:
    """Repeat a request while a partition's leader changes. It never waits without a limit."""
    last_try = time.monotonic() + 2 * REQUEST_SECONDS
    async with asyncio.timeout(4 * REQUEST_SECONDS):
        while client not in _closed:
            try:
                return await ask()
            except errors.KafkaError as error:
                if not error.retriable or time.monotonic() > last_try:
                    raise
            await asyncio.sleep(0.1)
            if client not in _closed:
                await client.force_metadata_update()
    raise errors.KafkaConnectionError("the connection was given up")


async def reach_any_broker(kafka: KafkaSettings) -> None:
    """Raises one of `OUTAGES` unless a broker answers."""
    async with open_client(kafka) as client:
        if not client.cluster.brokers():
            raise errors.BrokerNotAvailableError


async def track_topics(client: Client, names: Iterable[str]) -> None:
    """Fetch these topics' metadata in one request, and keep it fresh."""
    await client.set_topics(list(names))


@asynccontextmanager
async def open_producer(
    kafka: KafkaSettings, transactional_id: str | None = None
) -> AsyncIterator[AIOKafkaProducer]:
    """Starting with a transactional id fences whoever used it before.

    Leaving drops whatever is unconfirmed: wait for each delivery that matters.
    """
    producer = AIOKafkaProducer(
        **await client_options(kafka),
        enable_idempotence=True,
        transactional_id=transactional_id and kafka.prefix + transactional_id,
        transaction_timeout_ms=TRANSACTION_SECONDS * 1000,
        retry_backoff_ms=5,
    )
    try:
        async with asyncio.timeout(2 * REQUEST_SECONDS):
            await producer.start()
        yield producer
    finally:
        await close_apart(_drop(producer))


async def _drop(producer: AIOKafkaProducer) -> None:
    # `stop()` flushes first, which never ends while the brokers are away.
    producer._closed = True
    task = producer._sender.sender_task
    while task and not task.done():
        task.cancel()
        await asyncio.sleep(0)
    await producer.client.close()


def describe(error: BaseException) -> str:
    """An outage in the client's words, for logs and for errors of set-up."""
    name = type(error).__name__
    return str(error) if name in str(error) else f"{name}: {error}".removesuffix(": ")


def explain(error: BaseException) -> str:
    """A failure in plain words, for HTTP answers."""
    if isinstance(error, FENCED):
        return "another worker is taking over"
    if isinstance(error, _DENIED):
        return "Kafka denies this worker access; its log says to what"
    if isinstance(error, OUTAGES):
        return "Kafka does not answer"
    return "the worker ran into a fault; its log has the details"
