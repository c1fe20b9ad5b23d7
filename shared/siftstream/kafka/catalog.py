"""Learns the shape of topics, has missing ones created, and refuses unsafe ones."""

import asyncio
import logging
import zlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from aiokafka import TopicPartition, errors
from aiokafka.protocol.admin import DescribeConfigsRequest

from siftstream.errors import UserError
from siftstream.kafka.connection import REQUEST_SECONDS, Client, open_client
from siftstream.kafka.creation import IN_SYNC_SETTING, Durability, create_topics
from siftstream.kafka.requests import NO_ID, TOPIC_RESOURCE, Metadata, SetTopicConfig, check
from siftstream.kafka.topics import DAY_MS, Topic
from siftstream.program.settings import KafkaSettings

log = logging.getLogger(__name__)

_SETTINGS = ["cleanup.policy", "max.message.bytes", "retention.ms", IN_SYNC_SETTING]
_ONE_COPY = Durability(1, 1)


@dataclass(frozen=True)
class LiveTopic:
    """A topic as the brokers have it, whoever made it. `name` has the prefix."""

    name: str
    partitions: int
    max_bytes: int
    id: bytes = NO_ID
    durability: Durability = _ONE_COPY
    cleanup_policy: str = "delete"
    retention_ms: int = -1

    def partition(self, number: int) -> TopicPartition:
        return TopicPartition(self.name, number % self.partitions)

    def partition_of(self, route: str) -> TopicPartition:
        return self.partition(zlib.crc32(route.encode()))

    def all_partitions(self) -> list[TopicPartition]:
        return [self.partition(number) for number in range(self.partitions)]


Catalog = dict[Topic, LiveTopic]


async def ensure_topics(kafka: KafkaSettings, topics: Iterable[Topic]) -> Catalog:
    """An external topic that does not exist is left out."""
    names = {topic: topic.full_name(kafka.prefix) for topic in topics}
    ours = {name: topic for topic, name in names.items() if not topic.external}
    async with open_client(kafka) as client, asyncio.timeout(2 * REQUEST_SECONDS):
        found = await describe_topics(client, set(names.values()))
        if missing := {name: topic for name, topic in ours.items() if name not in found}:
            await create_topics(client, kafka, missing)
        # Brokers learn of a new topic one by one.
        while not found.keys() >= ours.keys():
            await asyncio.sleep(0.05)
            found = await describe_topics(client, set(names.values()))
        catalog = {topic: found[name] for topic, name in names.items() if name in found}
        await _apply_retention(client, kafka, catalog)
    for topic, live in catalog.items():
        if topic.holds_state and live.cleanup_policy != "compact":
            raise UserError(
                f"the topic {live.name} holds state, which its cleanup.policy of "
                f"{live.cleanup_policy} would lose; set it to compact"
            )
    return catalog


async def describe_topics(client: Client, names: Collection[str]) -> dict[str, LiveTopic]:
    """Those of the topics that exist, by their names with the prefix."""
    node = client.get_random_node()
    shapes = {}
    for shape in (await client.send(node, Metadata(list(names)))).to_object()["topics"]:
        if errors.for_code(shape["error_code"]) is errors.TopicAuthorizationFailedError:
            raise UserError(f"this Kafka user may not use the topic {shape['topic']}")
        if shape["partitions"]:
            shapes[shape["topic"]] = shape
    request = DescribeConfigsRequest([(TOPIC_RESOURCE, name, _SETTINGS) for name in shapes])
    found = {}
    for error_code, _, _, name, entries in (await client.send(node, request)).resources:
        if errors.for_code(error_code) is errors.TopicAuthorizationFailedError:
            raise UserError(f"this Kafka user may not describe the configuration of {name}")
        if errors.for_code(error_code) is errors.UnknownTopicOrPartitionError:
            continue
        check(error_code)
        config, partitions = {entry[0]: entry[1] for entry in entries}, shapes[name]["partitions"]
        replicas = min(len(partition["replicas"]) for partition in partitions)
        found[name] = LiveTopic(
            name,
            len(partitions),
            int(config["max.message.bytes"]),
            shapes[name].get("id", NO_ID),
            Durability(replicas, int(config.get(IN_SYNC_SETTING, replicas))),
            config["cleanup.policy"],
            int(config["retention.ms"]),
        )
    return found


async def _apply_retention(client: Client, kafka: KafkaSettings, catalog: Catalog) -> None:
    """Only where the user has set it."""
    changes = {
        live.name: days * DAY_MS
        for topic, live in catalog.items()
        if (days := kafka.retention_of(topic.name))
        and not (topic.compacted or topic.external)
        and days * DAY_MS != live.retention_ms
    }
    if not changes:
        return
    response = await client.send(client.get_random_node(), SetTopicConfig("retention.ms", changes))
    for error_code, reason, _, name in response.resources:
        if errors.for_code(error_code).retriable:
            check(error_code)
        if error_code:
            raise UserError(f"Kafka refuses --retention-days for the topic {name}: {reason}")
        log.info("retention changed", extra={"topic": name, "days": changes[name] // DAY_MS})
