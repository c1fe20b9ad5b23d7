"""Reads one partition, committed records only.

aiokafka's consumer builds a Python object for each record, shares one fetch among partitions, and
fails for good on the empty control batches that compaction leaves. This uses its requests and its
compiled decoder directly.
"""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Iterator
from typing import Any

from aiokafka import AIOKafkaClient, TopicPartition, errors
from aiokafka.protocol.offset import OffsetRequest
from aiokafka.record.control_record import ABORT_MARKER, ControlRecord
from aiokafka.record.default_records import DefaultRecordBatch

from siftstream.kafka.batches import (
    Batches,
    BatchTest,
    Unread,
    count_of,
    is_intact,
    unpack,
    whole_batches,
)
from siftstream.kafka.connection import retrying
from siftstream.kafka.records import Record
from siftstream.kafka.requests import NO_ID, Fetch, check
from siftstream.kafka.topics import MIB

EARLIEST, LATEST = -2, -1
LONG_POLL_SECONDS = 5.0
_OPEN_TRANSACTION_SECONDS = 90


class Reader:
    def __init__(
        self,
        client: AIOKafkaClient,
        partition: TopicPartition,
        position: int,
        wanted: BatchTest | None = None,
        topic_id: bytes = NO_ID,
    ) -> None:
        """Batches that fail the test `wanted` are passed over.

        With a `topic_id`, another topic of the same name counts as missing.
        """
        self.partition = partition
        # The offset after everything handed out, markers and aborted records included.
        self.position = position
        self._jump = 0
        self._client, self._wanted, self._topic_id = client, wanted, topic_id
        self._end = -1
        self._batches: Iterator[bytes | Unread] | None = None

    @property
    def buffered(self) -> bool:
        return self._batches is not None

    @property
    def caught_up(self) -> bool:
        return 0 <= self._end <= self.position

    @property
    def has_backlog(self) -> bool:
        """Unlike `not caught_up`, this is false before the first fetch."""
        return self.position < self._end

    async def fetch(self, wait: float = 0, max_bytes: int = 2 * MIB) -> None:
        """Fill the buffer, waiting up to `wait` seconds for something to arrive."""
        request = Fetch(self.partition, self._topic_id, self.position, max_bytes, int(wait * 1000))

        async def ask() -> Any:
            leader = await _leader(self._client, self.partition)
            # A broker answers each connection in order, so a long poll gets its own.
            response = await self._client.send(leader, request, group=self.partition)
            check(getattr(response, "error_code", 0))
            for _, [answer] in response.topics:
                check(answer[1])
            return response

        try:
            # Over a quota, the answer has no topics, and says how long to wait.
            while not (response := await retrying(self._client, ask)).topics:
                await asyncio.sleep(response.throttle_time_ms / 1000)
        except errors.OffsetOutOfRangeError:
            await self._restart_from_earliest()
            return
        # The first six fields are the same in every version that Kafka 1.0 or later speaks.
        _, _, _, self._end, _, aborted, *_, raw = response.topics[0][1][0]
        if raw:
            self._batches = self._committed(raw, aborted or [])

    def take(self, max_records: int = 50_000, max_bytes: int = 4 * MIB) -> Batches:
        """Unpack batches from the buffer until a bound, or an `Unread`, is reached."""
        taken = Batches(self.position)
        for batch in self._batches or ():
            if isinstance(batch, Unread):
                taken.unread = batch
                return taken
            if not self._wanted or self._wanted(batch):
                taken.unpacked.append(batch)
                max_records, max_bytes = max_records - count_of(batch), max_bytes - len(batch)
                if max_records <= 0 or max_bytes <= 0:
                    return taken
        self._batches = None
        return taken

    def take_jump(self) -> int:
        """Offsets lost to retention since the last call; negative if the reader had to go back."""
        jump, self._jump = self._jump, 0
        return jump

    async def read(self, wait: float = 0, max_bytes: int = 2 * MIB) -> list[Record]:
        if not self.buffered:
            await self.fetch(wait, max_bytes)
        return self.take().records()

    async def to_end(self, at_most: float = math.inf) -> AsyncIterator[list[Record]]:
        """At least everything written so far. Transactions that are open now are waited for."""
        ends = await list_offsets(self._client, [self.partition], LATEST, committed=False)
        end = min(ends[self.partition], at_most)
        moved = time.monotonic()
        while (before := self.position) < end:
            yield await self.read(wait=0.5)
            if self.position != before:
                moved = time.monotonic()
            elif time.monotonic() > moved + _OPEN_TRANSACTION_SECONDS:
                topic, number = self.partition
                raise errors.KafkaTimeoutError(f"a transaction on {topic}-{number} does not end")

    def _committed(self, raw: bytes, aborted: list[tuple[int, int]]) -> Iterator[bytes | Unread]:
        upcoming = sorted(aborted, key=lambda transaction: -transaction[1])
        aborting: set[int] = set()
        for encoded in whole_batches(raw):
            batch = DefaultRecordBatch(encoded)
            if not is_intact(encoded):
                raise errors.CorruptRecordException(f"bad checksum in {self.partition}")
            while upcoming and upcoming[-1][1] < batch.next_offset:
                aborting.add(upcoming.pop()[0])
            self.position = max(self.position, batch.next_offset)
            if batch.is_control_batch:
                if any(ControlRecord.parse(marker.key) == ABORT_MARKER for marker in batch):
                    aborting.discard(batch.producer_id)
            elif not (batch.is_transactional and batch.producer_id in aborting):
                yield unpack(encoded)

    async def _restart_from_earliest(self) -> None:
        """Either retention overtook us, or the log lost its end and any of it may be unread."""
        earliest = (await list_offsets(self._client, [self.partition], EARLIEST))[self.partition]
        self._jump += earliest - self.position
        self.position = earliest


async def list_offsets(
    client: AIOKafkaClient,
    partitions: Collection[TopicPartition],
    which: int,
    committed: bool = True,
) -> dict[TopicPartition, int]:
    """The `EARLIEST` or `LATEST` offset of each partition.

    `which` may also be milliseconds since 1970, for the first record with that timestamp or a later
    one, or the `LATEST` offset if there is none.
    """

    async def ask() -> dict[TopicPartition, int]:
        by_leader: dict[int, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
        for partition in partitions:
            leader = await _leader(client, partition)
            by_leader[leader][partition.topic].append((partition.partition, which))
        offsets = {}
        for leader, topics in by_leader.items():
            request = OffsetRequest(-1, int(committed), list(topics.items()))
            for topic, answers in (await client.send(leader, request)).topics:
                for number, error_code, _timestamp, offset in answers:
                    check(error_code)
                    offsets[TopicPartition(topic, number)] = offset
        return offsets

    found = await retrying(client, ask)
    if which >= 0 and (all_older := [place for place, offset in found.items() if offset < 0]):
        found |= await list_offsets(client, all_older, LATEST, committed)
    return found


async def _leader(client: AIOKafkaClient, partition: TopicPartition) -> int:
    await client.add_topic(partition.topic)
    leader: int | None = client.cluster.leader_for_partition(partition)
    if leader is None or leader < 0:
        raise errors.LeaderNotAvailableError(partition)
    return leader
