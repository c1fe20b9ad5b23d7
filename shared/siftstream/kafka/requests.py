"""Requests that aiokafka lacks: those that know topics by id, and one that changes a setting.

A topic that is deleted and made again keeps its name, but not its id. Brokers before Kafka 3.1 are
asked by name, through aiokafka's own requests, whose answers begin with the same fields.
"""

from dataclasses import dataclass
from io import BytesIO
from typing import Any

from aiokafka import TopicPartition, errors
from aiokafka.protocol.api import RequestStruct, Response
from aiokafka.protocol.fetch import FetchRequest
from aiokafka.protocol.metadata import MetadataRequest
from aiokafka.protocol.types import (
    Array,
    Boolean,
    CompactArray,
    CompactBytes,
    CompactString,
    Int8,
    Int16,
    Int32,
    Int64,
    Schema,
    String,
    TaggedFields,
)

NO_ID = bytes(16)
TOPIC_RESOURCE, BROKER_RESOURCE = 2, 4
READ_COMMITTED = 1

_UNKNOWN_TOPIC_ID, _INCONSISTENT_TOPIC_ID = 100, 103
_TEXT, _COMPACT_TEXT = String("utf-8"), CompactString("utf-8")

# The oldest and newest version that a broker speaks, by API key.
Versions = dict[int, tuple[int, int]]


def check(error_code: int) -> None:
    if error_code in (_UNKNOWN_TOPIC_ID, _INCONSISTENT_TOPIC_ID):
        raise errors.UnknownTopicOrPartitionError
    if error_code:
        raise errors.for_code(error_code)()


class _Uuid:
    @staticmethod
    def encode(value: bytes) -> bytes:
        return value

    @staticmethod
    def decode(data: BytesIO) -> bytes:
        return data.read(16)


class _Tagged(Schema):  # type: ignore[misc]
    """A structure that ends in optional fields, none of which we use."""

    def encode(self, item: Any) -> Any:
        return super().encode(item) + TaggedFields.encode({})

    def decode(self, data: BytesIO) -> Any:
        fields = super().decode(data)
        TaggedFields.decode(data)
        return fields


def _list(**fields: Any) -> Any:
    return CompactArray(_Tagged(*fields.items()))


def _api(key: int, version: int, request: Any, **response: Any) -> Any:
    shared = {"API_KEY": key, "API_VERSION": version}
    answer = type("Response", (Response,), shared | {"SCHEMA": Schema(*response.items())})
    own = {"SCHEMA": request, "RESPONSE_TYPE": answer, "FLEXIBLE_VERSION": type(request) is _Tagged}
    return type("Request", (RequestStruct,), shared | own)


def _speaks(versions: Versions, api: Any) -> bool:
    oldest, newest = versions.get(api.API_KEY, (0, -1))
    return bool(oldest <= api.API_VERSION <= newest)


_FETCH = _api(
    1, 13,
    _Tagged(
        ("replica_id", Int32), ("max_wait_ms", Int32), ("min_bytes", Int32), ("max_bytes", Int32),
        ("isolation_level", Int8), ("session_id", Int32), ("session_epoch", Int32),
        ("topics", _list(id=_Uuid, partitions=_list(
            partition=Int32, leader_epoch=Int32, offset=Int64, last_epoch=Int32,
            log_start=Int64, max_bytes=Int32,
        ))),
        ("forgotten", _list(id=_Uuid)), ("rack", _COMPACT_TEXT),
    ),
    throttle_time_ms=Int32, error_code=Int16, session_id=Int32,
    topics=_list(id=_Uuid, partitions=_list(
        partition=Int32, error_code=Int16, high_watermark=Int64, last_stable=Int64, log_start=Int64,
        aborted=_list(producer_id=Int64, first_offset=Int64), replica=Int32, records=CompactBytes,
    )),
)  # fmt: skip

_METADATA = _api(
    3, 12,
    _Tagged(
        ("topics", _list(id=_Uuid, name=_COMPACT_TEXT)), ("create", Boolean), ("rights", Boolean)
    ),
    throttle_time_ms=Int32,
    brokers=_list(node_id=Int32, host=_COMPACT_TEXT, port=Int32, rack=_COMPACT_TEXT),
    cluster_id=_COMPACT_TEXT, controller_id=Int32,
    topics=_list(
        error_code=Int16, topic=_COMPACT_TEXT, id=_Uuid, is_internal=Boolean,
        partitions=_list(
            error_code=Int16, partition=Int32, leader=Int32, leader_epoch=Int32,
            replicas=CompactArray(Int32), isr=CompactArray(Int32), offline=CompactArray(Int32),
        ),
        rights=Int32,
    ),
)  # fmt: skip

_INCREMENTAL_ALTER_CONFIGS = _api(
    44, 0,
    Schema(
        ("resources", Array(
            ("type", Int8), ("name", _TEXT),
            ("configs", Array(("name", _TEXT), ("operation", Int8), ("value", _TEXT))),
        )),
        ("validate_only", Boolean),
    ),
    throttle_time_ms=Int32,
    resources=Array(("error_code", Int16), ("message", _TEXT), ("type", Int8), ("name", _TEXT)),
)  # fmt: skip


@dataclass(frozen=True)
class Fetch:
    """Committed records of one partition; with a `topic_id`, only from that very topic."""

    partition: TopicPartition
    topic_id: bytes
    offset: int
    max_bytes: int
    wait_ms: int

    def prepare(self, versions: Versions) -> Any:
        (name, number), size = self.partition, self.max_bytes
        limits = self.wait_ms, 1, size, READ_COMMITTED
        if self.topic_id == NO_ID or not _speaks(versions, _FETCH):
            return FetchRequest(*limits, [(name, [(number, self.offset, size)])]).prepare(versions)
        topics = [(self.topic_id, [(number, -1, self.offset, -1, -1, size)])]
        return _FETCH(-1, *limits, 0, -1, topics, [], "")


@dataclass(frozen=True)
class Metadata:
    names: list[str]

    def prepare(self, versions: Versions) -> Any:
        if not _speaks(versions, _METADATA):
            return MetadataRequest(self.names, False).prepare(versions)
        return _METADATA([(NO_ID, name) for name in self.names], False, False)


@dataclass(frozen=True)
class SetTopicConfig:
    """Gives one setting a value on each topic, and leaves their other settings be."""

    setting: str
    values: dict[str, int]

    def prepare(self, versions: Versions) -> Any:
        if not _speaks(versions, _INCREMENTAL_ALTER_CONFIGS):
            raise errors.IncompatibleBrokerVersion("a topic's settings cannot be changed")
        topics = [
            (TOPIC_RESOURCE, name, [(self.setting, 0, str(value))])
            for name, value in self.values.items()
        ]
        return _INCREMENTAL_ALTER_CONFIGS(topics, False)
