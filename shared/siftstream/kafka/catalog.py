"""Creates missing topics, learns the shape of those that exist, and refuses unsafe ones."""

import asyncio
import zlib
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from aiokafka import TopicPartition, errors
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from siftstream.errors import UserError
from siftstream.kafka.connection import REQUEST_SECONDS, client_options, close_apart
from siftstream.kafka.topics import Topic
from siftstream.program.settings import KafkaSettings


@dataclass(frozen=True)
class LiveTopic:
    """A topic as the brokers have it, whoever made it. `name` has the prefix."""

    name: str
    partitions: int
    max_bytes: int

    def partition(self, number: int) -> TopicPartition:
        return TopicPartition(self.name, number % self.partitions)

    def partition_of(self, route: str) -> TopicPartition:
        return self.partition(zlib.crc32(route.encode()))

    def all_partitions(self) -> list[TopicPartition]:
        return [self.partition(number) for number in range(self.partitions)]


Catalog = dict[Topic, LiveTopic]


@asynccontextmanager
async def open_admin(kafka: KafkaSettings) -> AsyncIterator[AIOKafkaAdminClient]:
    admin = AIOKafkaAdminClient(**await client_options(kafka))
    try:
        await admin.start()
        yield admin
    finally:
        await close_apart(admin.close())


async def ensure_topics(kafka: KafkaSettings, topics: Iterable[Topic]) -> Catalog:
    by_name = {kafka.prefix + topic.name: topic for topic in topics}
    if not by_name:
        return {}
    async with open_admin(kafka) as admin, asyncio.timeout(2 * REQUEST_SECONDS):
        existing = set(await admin.list_topics())
        if missing := {name: topic for name, topic in by_name.items() if name not in existing}:
            await _create(admin, missing, kafka.partitions)
        # Brokers learn of a new topic one by one.
        while len(catalog := await _describe(admin, by_name)) < len(by_name):
            await asyncio.sleep(0.05)
        return catalog


async def _create(admin: AIOKafkaAdminClient, topics: dict[str, Topic], partitions: int) -> None:
    replicas = min(3, len((await admin.describe_cluster())["brokers"]))
    in_sync = {"min.insync.replicas": "2" if replicas == 3 else "1"}
    response = await admin.create_topics(
        [
            NewTopic(name, topic.partitions or partitions, replicas, None, topic.config() | in_sync)
            for name, topic in topics.items()
        ]
    )
    for name, error_code, *reason in response.topic_errors:
        error = errors.for_code(error_code)
        if error.retriable:
            raise error(name)
        if error not in (errors.NoError, errors.TopicAlreadyExistsError):
            raise UserError(f"Kafka refuses to create the topic {name}: {error.__name__} {reason}")


async def _describe(admin: AIOKafkaAdminClient, by_name: dict[str, Topic]) -> Catalog:
    # Asking for topics by name could make a broker create them with its own defaults.
    counts = {topic["topic"]: len(topic["partitions"]) for topic in await admin.describe_topics()}
    wanted = dict.fromkeys(["cleanup.policy", "max.message.bytes"])
    resources = [ConfigResource(ConfigResourceType.TOPIC, name, wanted) for name in by_name]
    catalog = {}
    for response in await admin.describe_configs(resources):
        for error_code, _, _, name, entries in response.resources:
            if errors.for_code(error_code) is errors.TopicAuthorizationFailedError:
                raise UserError(f"this Kafka user may not describe the configuration of {name}")
            if error_code or not counts.get(name):
                continue
            config = {entry[0]: entry[1] for entry in entries}
            if by_name[name].holds_state and config["cleanup.policy"] != "compact":
                raise UserError(
                    f"the topic {name} holds state, which its cleanup.policy of "
                    f"{config['cleanup.policy']} would lose; set it to compact"
                )
            catalog[by_name[name]] = LiveTopic(name, counts[name], int(config["max.message.bytes"]))
    return catalog
