"""Remembers which dead letters have been replayed or dismissed, and so wait no more."""

from collections import defaultdict
from collections.abc import Iterable

import msgspec

from siftstream.formats import Format
from siftstream.kafka.catalog import LiveTopic
from siftstream.kafka.connection import Client, Partition
from siftstream.kafka.groups import committed_offset
from siftstream.kafka.reader import EARLIEST, Reader, list_offsets
from siftstream.kafka.records import Outgoing
from siftstream.kafka.topics import shared_topic
from siftstream.program.settings import KafkaSettings
from siftstream.runtime.topology import group_of

LEDGER = shared_topic("dead-letters")
# Its offsets show the oldest waiting letter to those who watch lag from outside.
REPLAY_GROUP = group_of("replay")
_SETTLED = Format("settled-letters", 1)


class Settled(msgspec.Struct, frozen=True):
    """The letters of one partition that wait no more."""

    # All before this offset.
    start: int = 0
    # By lane and cause, all before an offset.
    causes: dict[tuple[str, str], int] = {}
    offsets: frozenset[int] = frozenset()

    @classmethod
    def unsealed(cls, value: bytes) -> "Settled":
        return msgspec.msgpack.decode(_SETTLED.unseal(value), type=cls)

    def waits(self, offset: int, lane: str, cause: str) -> bool:
        return offset >= self.causes.get((lane, cause), self.start) and offset not in self.offsets

    def with_more(
        self,
        start: int,
        causes: dict[tuple[str, str], int] | None = None,
        offsets: Iterable[int] = (),
    ) -> "Settled":
        start = max(start, self.start)
        ends = self.causes | (causes or {})
        return Settled(
            start,
            {kind: end for kind, end in ends.items() if end > start},
            frozenset(offset for offset in self.offsets.union(offsets) if offset >= start),
        )

    def record(self, letters: LiveTopic, partition: Partition) -> Outgoing:
        return _key(letters, partition), _SETTLED.seal(msgspec.msgpack.encode(self)), []


class Ledger:
    """Follows the ledger's topic, but only when it is asked."""

    def __init__(self, kafka: KafkaSettings) -> None:
        self._group = kafka.prefix + REPLAY_GROUP
        self._positions = defaultdict[bytes, int](int)
        self._stored: dict[bytes | None, bytes | None] = {}

    async def read(self, client: Client, ledger: LiveTopic, letters: LiveTopic) -> list[Settled]:
        """For each partition of `letters`."""
        reader = Reader(client, ledger.partition(0), self._positions[ledger.id])
        async for records in reader.to_end():
            self._stored |= {record.key: record.value for record in records}
        self._positions[ledger.id] = reader.position
        earliest = await list_offsets(client, letters.all_partitions(), EARLIEST)
        found = []
        for partition in letters.all_partitions():
            settled = Settled()
            if stored := self._stored.get(_key(letters, partition)):
                settled = Settled.unsealed(stored)
            # Release 0.1.0 keeps its place in the group alone.
            in_group = await committed_offset(client, self._group, partition) or 0
            found.append(settled.with_more(max(in_group, earliest[partition])))
        return found


def _key(letters: LiveTopic, partition: Partition) -> bytes:
    return f"{letters.id.hex()}-{partition.partition}".encode()
