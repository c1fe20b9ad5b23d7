"""Remembers how far a partition has been read.

Putting a group's offset into a transaction takes as long as all the rest of it, so that is done
about once a second. In between, the position is one more record among the transaction's writes:
on the state topic if the stage has one, and otherwise on the lane's positions topic.
"""

import math
import time

from aiokafka import AIOKafkaProducer, TopicPartition
from aiokafka.structs import OffsetAndMetadata

from siftstream.stream.catalog import LiveTopic
from siftstream.stream.groups import committed
from siftstream.stream.reader import Reader
from siftstream.stream.writer import Batches, encode
from siftstream.topics import Topic

_SYNC_SECONDS = 1
# The group's offset names its own note, and no later note of ours lies further on than this.
_REACH = 2000


def positions_topic(lane: str) -> Topic:
    return Topic(f"siftstream.{lane}.positions", compacted=True, partitions=1)


class Bookmark:
    def __init__(self, group: str, partition: TopicPartition, notes: LiveTopic | None) -> None:
        # The offset that the group has, or will have once the open transaction commits.
        self.synced: int | None = None
        self._group, self._partition, self._notes = group, partition, notes
        self._key = f"{partition.topic}-{partition.partition}".encode()
        self._synced_at = -math.inf
        self._synced_note = 0

    async def load(self, producer: AIOKafkaProducer) -> int | None:
        """The committed offset. One that an operator has reset names no note, and so stands."""
        stored = await committed(producer.client, self._group, self._partition)
        if stored is None:
            return None
        offset, note = stored
        self.synced = offset
        if self._notes and note.isdigit():
            reader = Reader(producer.client, self._notes.partition(0), int(note))
            async for records in reader.to_end(at_most=int(note) + _REACH):
                for record in records:
                    if record.key == self._key and record.value:
                        offset = int(record.value)
        return offset

    def note(self, offset: int) -> Batches:
        """To be written with the transaction's outputs."""
        if self._notes is None:
            return {}
        record = self._key, b"%d" % offset
        return {self._notes.partition(0): list(encode([(*record, [])], self._notes))}

    async def sync_if_due(
        self,
        producer: AIOKafkaProducer,
        offset: int,
        written: dict[TopicPartition, list[range]],
        force: bool,
    ) -> None:
        """Call inside the transaction, once its writes are confirmed."""
        note = written[self._notes.partition(0)][0].start if self._notes else 0
        within_reach = 0 <= note - self._synced_note < _REACH
        if force or not within_reach or time.monotonic() > self._synced_at + _SYNC_SECONDS:
            offsets = {self._partition: OffsetAndMetadata(offset, str(note))}
            await producer.send_offsets_to_transaction(offsets, self._group)
            self.synced, self._synced_at, self._synced_note = offset, time.monotonic(), note
