"""Remembers how far a partition has been read.

Putting a group's offset into a transaction takes as long as all the rest of it, so that is done
about once a second. In between, the position is one more record among the transaction's writes:
on the state topic if the stage has one, and otherwise on the lane's positions topic.
"""

import math
import time
from typing import NamedTuple

from siftstream.kafka.catalog import LiveTopic
from siftstream.kafka.connection import Partition, Producer
from siftstream.kafka.groups import committed
from siftstream.kafka.reader import Reader
from siftstream.kafka.records import Outgoing, Record
from siftstream.kafka.requests import NO_ID
from siftstream.kafka.topics import Topic
from siftstream.kafka.writer import Encoded, add_offset, encode

_SYNC_SECONDS = 1
# The group's offset points at its position record, and no later one lies further on than this.
_REACH = 2000
# A header, so that release 0.1.0 still reads the record.
_TOPIC_ID = "topic-id"


def positions_topic(lane: str) -> Topic:
    return Topic(f"siftstream.{lane}.positions", compacted=True, partitions=1)


class Stored(NamedTuple):
    """A position record: its value, and the id of the topic that it points into, if known."""

    value: bytes
    topic_id: bytes = NO_ID

    @classmethod
    def of(cls, record: Record) -> "Stored":
        return cls(record.value or b"", dict(record.headers).get(_TOPIC_ID) or NO_ID)

    def record(self, key: bytes) -> Outgoing:
        return key, self.value, [(_TOPIC_ID, self.topic_id)]

    def is_of(self, topic: LiveTopic) -> bool:
        return self.topic_id == topic.id or NO_ID in (self.topic_id, topic.id)


class Checkpoint:
    def __init__(
        self, group: str, topic: LiveTopic, number: int, positions: LiveTopic | None
    ) -> None:
        # The offset that the group has, or will have once the open transaction commits.
        self.synced: int | None = None if positions else 0
        self._group, self._topic, self._positions = group, topic, positions
        self._partition = Partition(topic.name, number)
        self._key = f"{topic.name}-{number}".encode()
        self._synced_at = -math.inf
        self._synced_pointer = 0

    async def load(self, producer: Producer) -> Stored | None:
        """The committed offset. One that an operator reset points at no record, and so stands."""
        if self._positions is None:
            return None
        in_group = await committed(producer.client, self._group, self._partition)
        if in_group is None:
            # Kafka drops a group's offsets when they expire, and when their topic is deleted.
            # Only a record with the topic's id can tell which it was.
            last = await self._last_record(producer, 0, math.inf)
            return last if last and last.topic_id != NO_ID else None
        offset, pointer = in_group
        last = None
        if pointer.isdigit():
            last = await self._last_record(producer, int(pointer), int(pointer) + _REACH)
        if last is None or last.topic_id == self._topic.id:
            self.synced = offset
        return last or Stored(b"%d" % offset)

    def records(self, offset: int) -> Encoded:
        """To be written with the transaction's outputs."""
        if self._positions is None:
            return {}
        record = Stored(b"%d" % offset, self._topic.id).record(self._key)
        return {self._positions.partition(0): list(encode([record], self._positions))}

    async def sync_if_due(
        self,
        producer: Producer,
        offset: int,
        written: dict[Partition, list[range]],
        force: bool,
    ) -> None:
        """Call inside the transaction, once its writes are confirmed."""
        pointer = written[self._positions.partition(0)][0].start if self._positions else 0
        within_reach = 0 <= pointer - self._synced_pointer < _REACH
        if force or not within_reach or time.monotonic() > self._synced_at + _SYNC_SECONDS:
            await add_offset(producer, self._group, self._partition, offset, str(pointer))
            self.synced, self._synced_at, self._synced_pointer = offset, time.monotonic(), pointer

    async def _last_record(self, producer: Producer, start: int, end: float) -> Stored | None:
        assert self._positions
        last, partition = None, self._positions.partition(0)
        reader = Reader(producer.client, partition, start, lambda batch: self._key in batch)
        async for records in reader.to_end(at_most=end):
            for record in records:
                if record.key == self._key and record.value:
                    last = record
        return Stored.of(last) if last else None
