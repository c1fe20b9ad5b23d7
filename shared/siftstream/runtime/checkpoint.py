"""Remembers how far a partition has been read.

Putting a group's offset into a transaction takes as long as all the rest of it, so that is done
about once a second. In between, the position is one more record among the transaction's writes:
on the state topic if the stage has one, and otherwise on the lane's positions topic.
"""

import math
import time

from siftstream.kafka.catalog import LiveTopic
from siftstream.kafka.connection import Partition, Producer
from siftstream.kafka.groups import committed
from siftstream.kafka.reader import Reader
from siftstream.kafka.topics import Topic
from siftstream.kafka.writer import Batches, add_offset, encode

_SYNC_SECONDS = 1
# The group's offset points at its position record, and no later one lies further on than this.
_REACH = 2000


def positions_topic(lane: str) -> Topic:
    return Topic(f"siftstream.{lane}.positions", compacted=True, partitions=1)


class Checkpoint:
    def __init__(self, group: str, partition: Partition, positions: LiveTopic | None) -> None:
        # The offset that the group has, or will have once the open transaction commits.
        self.synced: int | None = None
        self._group, self._partition, self._positions = group, partition, positions
        self._key = f"{partition.topic}-{partition.partition}".encode()
        self._synced_at = -math.inf
        self._synced_pointer = 0

    async def load(self, producer: Producer) -> int | None:
        """The committed offset. One that an operator reset points at no record, and so stands."""
        stored = await committed(producer.client, self._group, self._partition)
        if stored is None:
            return None
        offset, pointer = stored
        self.synced = offset
        if self._positions and pointer.isdigit():
            reader = Reader(producer.client, self._positions.partition(0), int(pointer))
            async for records in reader.to_end(at_most=int(pointer) + _REACH):
                for record in records:
                    if record.key == self._key and record.value:
                        offset = int(record.value)
        return offset

    def records(self, offset: int) -> Batches:
        """To be written with the transaction's outputs."""
        if self._positions is None:
            return {}
        record = self._key, b"%d" % offset
        return {self._positions.partition(0): list(encode([(*record, [])], self._positions))}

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
