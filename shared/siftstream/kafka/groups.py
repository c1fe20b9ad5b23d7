"""A consumer group, which decides who owns what and remembers offsets."""

import asyncio
import re
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass

from aiokafka import (
    AIOKafkaClient,
    AIOKafkaConsumer,
    ConsumerRebalanceListener,
    TopicPartition,
    errors,
)
from aiokafka.client import CoordinationType
from aiokafka.coordinator.assignors.range import RangePartitionAssignor
from aiokafka.coordinator.protocol import ConsumerProtocolMemberAssignment
from aiokafka.protocol.admin import DescribeGroupsRequest
from aiokafka.protocol.commit import OffsetFetchRequest

from siftstream.kafka.connection import CLOSE_SECONDS, client_options, close_apart, retrying
from siftstream.kafka.reader import EARLIEST, list_offsets
from siftstream.kafka.requests import check
from siftstream.program.settings import KafkaSettings

# The shortest session that a broker allows by default.
SESSION_SECONDS = 6
# Members are sorted by id, so this keeps older workers first and most partitions where they are.
STARTED = time.time_ns()
_CLIENT_ID = re.compile(r"siftstream-(?P<started>\d+)@(?P<address>.*)")


@dataclass(frozen=True)
class Member:
    address: str
    partitions: frozenset[TopicPartition]
    # In nanoseconds since 1970; it tells two workers with one address apart.
    started: int


async def stay_in_group(
    kafka: KafkaSettings,
    group: str,
    topics: Collection[str],
    address: str,
    on_assigned: Callable[[set[TopicPartition]], None],
) -> None:
    """Report each assignment until cancelled, then leave so that others take over at once."""
    consumer = AIOKafkaConsumer(
        **await client_options(kafka) | {"client_id": f"siftstream-{STARTED}@{address}"},
        group_id=kafka.prefix + group,
        enable_auto_commit=False,
        partition_assignment_strategy=[RangePartitionAssignor],
        session_timeout_ms=SESSION_SECONDS * 1000,
        heartbeat_interval_ms=500,
        metadata_max_age_ms=30_000,
        consumer_timeout_ms=10_000,
    )

    class Listener(ConsumerRebalanceListener):  # type: ignore[misc]
        def on_partitions_revoked(self, _: object) -> None:
            """Work goes on through a rebalance: a partition's next owner fences this one."""

        def on_partitions_assigned(self, assigned: set[TopicPartition]) -> None:
            # Each partition's owner does its own reading.
            consumer.pause(*assigned)
            on_assigned(assigned)

    consumer.subscribe(list(topics), listener=Listener())
    try:
        await consumer.start()
        while True:
            await consumer.getmany(timeout_ms=10_000)
    finally:
        await close_apart(_leave(consumer))


async def _leave(consumer: AIOKafkaConsumer) -> None:
    try:
        await asyncio.wait_for(consumer.stop(), CLOSE_SECONDS)
    finally:
        await consumer._client.close()


async def committed(
    client: AIOKafkaClient, group: str, partition: TopicPartition
) -> tuple[int, str] | None:
    """A group's offset and its metadata. A busy partition's may be a second behind."""

    async def ask() -> tuple[int, str] | None:
        coordinator = await client.coordinator_lookup(CoordinationType.GROUP, group)
        request = OffsetFetchRequest(group, [(partition.topic, [partition.partition])])
        response = await client.send(coordinator, request)
        check(response.error_code)
        _, offset, metadata, error_code = response.topics[0][1][0]
        check(error_code)
        return None if offset < 0 else (offset, metadata or "")

    return await retrying(client, ask)


async def committed_offset(
    client: AIOKafkaClient, group: str, partition: TopicPartition
) -> int | None:
    stored = await committed(client, group, partition)
    return stored[0] if stored else None


async def committed_lag(
    client: AIOKafkaClient, group: str, partition: TopicPartition, end: int
) -> int:
    """How many offsets before `end` are still stored and not yet committed by the group."""
    earliest = (await list_offsets(client, [partition], EARLIEST))[partition]
    return max(0, end - max(earliest, await committed_offset(client, group, partition) or 0))


async def members(client: AIOKafkaClient, group: str) -> list[Member]:
    """Each worker's client id carries its address, so the group is its own directory."""

    async def ask() -> list[Member]:
        coordinator = await client.coordinator_lookup(CoordinationType.GROUP, group)
        response = await client.send(coordinator, DescribeGroupsRequest([group]))
        error_code, _, _, _, _, described, *_ = response.groups[0]
        if errors.for_code(error_code) is errors.GroupIdNotFound:
            return []
        check(error_code)
        return [
            Member(
                worker["address"],
                frozenset(
                    ConsumerProtocolMemberAssignment.decode(owned).partitions() if owned else ()
                ),
                int(worker["started"]),
            )
            for _, client_id, _, _, owned in described
            if (worker := _CLIENT_ID.fullmatch(client_id))
        ]

    return await retrying(client, ask)
