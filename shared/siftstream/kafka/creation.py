"""Creates topics as safe as the cluster is meant to make them, and as large as it allows."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from aiokafka import errors
from aiokafka.client import CoordinationType
from aiokafka.protocol.admin import CreateTopicsRequest, DescribeConfigsRequest

from siftstream.errors import Unavailable, UserError
from siftstream.kafka.connection import REQUEST_SECONDS, Client, retrying
from siftstream.kafka.requests import BROKER_RESOURCE
from siftstream.kafka.topics import MIB, Topic
from siftstream.program.settings import KafkaSettings

log = logging.getLogger(__name__)

_SAFE_REPLICAS = 3
_REPLICA_SETTINGS = ("default.replication.factor", "offsets.topic.replication.factor")
IN_SYNC_SETTING = "min.insync.replicas"
# How a managed Kafka refuses a size above its cap.
_OVER_A_CAP = (errors.PolicyViolationError, errors.InvalidConfigurationError)


class Durability(NamedTuple):
    replicas: int
    in_sync: int

    def with_replicas(self, replicas: int) -> "Durability":
        usual = 2 if replicas >= _SAFE_REPLICAS else 1
        return Durability(replicas, min(replicas, max(self.in_sync, usual)))

    def is_weaker_than(self, other: "Durability") -> bool:
        return self.replicas < other.replicas or self.in_sync < other.in_sync


async def intended_durability(client: Client, kafka: KafkaSettings) -> Durability:
    """By the brokers' own settings, since some of the brokers may be down."""
    node = client.get_random_node()
    resource = BROKER_RESOURCE, str(node), [*_REPLICA_SETTINGS, IN_SYNC_SETTING]
    [(*_, entries)] = (await client.send(node, DescribeConfigsRequest([resource]))).resources
    config = {name: int(value) for name, value, *_ in entries if value}
    if not config:
        # We may not read them. But groups have no coordinator until enough brokers have joined.
        with suppress(errors.GroupAuthorizationFailedError):
            group = f"{kafka.prefix}siftstream"
            await retrying(client, lambda: client.coordinator_lookup(CoordinationType.GROUP, group))
    present = min(_SAFE_REPLICAS, len(client.cluster.brokers()))
    replicas = max(present, *(config.get(name, 1) for name in _REPLICA_SETTINGS))
    return Durability(replicas, config.get(IN_SYNC_SETTING, 1)).with_replicas(replicas)


async def create_topics(client: Client, kafka: KafkaSettings, topics: Mapping[str, Topic]) -> None:
    """`topics` are by their names with the prefix."""
    intended = await intended_durability(client, kafka)
    # Kafka also places replicas on brokers that are down, so more may fit than we can see.
    durability = intended.with_replicas(max(_SAFE_REPLICAS, intended.replicas))
    pending = dict(topics)
    while pending:
        request = _request(kafka, pending, durability)
        response = await client.send(client.cluster.controller.nodeId, request)
        too_few_brokers = False
        for name, error_code, *reason in response.topic_errors:
            error, topic = errors.for_code(error_code), pending[name]
            if error is errors.InvalidReplicationFactorError:
                too_few_brokers = True
            elif error in _OVER_A_CAP and topic.max_bytes > MIB:
                pending[name] = replace(topic, max_bytes=_power_of_two_below(topic.max_bytes))
            elif error in (errors.NoError, errors.TopicAlreadyExistsError):
                if pending.pop(name) != topics[name]:
                    extra = {"topic": name, "max_bytes": topic.max_bytes}
                    log.warning("Kafka caps a topic's batches below what we ask", extra=extra)
            elif error.retriable:
                raise error(name)
            else:
                why = next(filter(None, reason), error.__name__)
                raise UserError(f"Kafka refuses to create the topic {name}: {why}")
        if too_few_brokers:
            if durability.replicas == intended.replicas:
                raise Unavailable(
                    f"Kafka is set up for {intended.replicas} replicas, "
                    "and no topic is created until that many brokers have joined"
                )
            durability = intended.with_replicas(durability.replicas - 1)


def _power_of_two_below(size: int) -> int:
    return 1 << ((size - 1).bit_length() - 1)


def _request(
    kafka: KafkaSettings, topics: Mapping[str, Topic], durability: Durability
) -> CreateTopicsRequest:
    wanted: list[Any] = []
    for name, topic in topics.items():
        days = kafka.retention_of(topic.name) or topic.retention_days
        config = replace(topic, retention_days=days).config()
        config[IN_SYNC_SETTING] = str(durability.in_sync)
        partitions = topic.partitions or kafka.partitions
        wanted.append((name, partitions, durability.replicas, [], list(config.items())))
    return CreateTopicsRequest(wanted, REQUEST_SECONDS * 1000, False)
