"""Replays or dismisses the dead letters that wait: all of them, or a selection."""

from collections import Counter, defaultdict
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, replace
from typing import Any

from siftstream.errors import Unavailable
from siftstream.kafka.catalog import Catalog, LiveTopic, describe_topics, ensure_topics
from siftstream.kafka.connection import FENCED, Partition, Producer, open_producer
from siftstream.kafka.groups import members
from siftstream.kafka.reader import LATEST, Reader, list_offsets
from siftstream.kafka.records import Outgoing, Record
from siftstream.kafka.writer import add_offset, deliver, encode, transaction
from siftstream.program.settings import KafkaSettings
from siftstream.runtime.dead_letters import DEAD_LETTERS, DeadLetter
from siftstream.runtime.ledger import LEDGER, REPLAY_GROUP, Ledger, Settled
from siftstream.runtime.replay import replay_topic
from siftstream.runtime.topology import group_of

# How many letters, by lane and outcome.
Outcomes = Counter[tuple[str, str]]

_NO_WORKER = "still waiting: no worker runs the lane"


@dataclass(frozen=True)
class Selection:
    """Letters that match every field that is given. An id is `partition/offset`."""

    lane: str | None = None
    cause: str | None = None
    id: str | None = None

    def holds(self, letter: DeadLetter, partition: int, offset: int) -> bool:
        return (
            self.lane in (None, letter.lane)
            and self.cause in (None, letter.cause)
            and (self.id is None or self.id == f"{partition}/{offset}")
        )


Settle = Callable[[KafkaSettings, Selection], Coroutine[Any, Any, Outcomes]]


async def replay(kafka: KafkaSettings, selection: Selection) -> Outcomes:
    """Give each letter one more try. Those of a lane that has no worker go on waiting."""
    return await _settle(kafka, selection, replaying=True)


async def dismiss(kafka: KafkaSettings, selection: Selection) -> Outcomes:
    """Give letters up. They stay on their topic until its retention ends."""
    return await _settle(kafka, selection, replaying=False)


async def _settle(kafka: KafkaSettings, selection: Selection, replaying: bool) -> Outcomes:
    catalog = await ensure_topics(kafka, [DEAD_LETTERS, LEDGER])
    try:
        async with open_producer(kafka, REPLAY_GROUP) as producer:
            return await _Pass(kafka, catalog, producer, selection, replaying).run()
    except FENCED as error:
        raise Unavailable("another replay or dismissal has cut this one short") from error


class _Pass:
    """Goes through the waiting letters once, with a transaction for each batch."""

    def __init__(
        self,
        kafka: KafkaSettings,
        catalog: Catalog,
        producer: Producer,
        selection: Selection,
        replaying: bool,
    ) -> None:
        self._kafka, self._producer, self._client = kafka, producer, producer.client
        self._letters, self._ledger = catalog[DEAD_LETTERS], catalog[LEDGER]
        self._selection, self._replaying = selection, replaying
        self._outcomes: Outcomes = Counter()
        self._outgoing = defaultdict[LiveTopic, list[Outgoing]](list)
        self._replay_topics: dict[str, LiveTopic | None] = {}

    async def run(self) -> Outcomes:
        partitions = self._letters.all_partitions()
        settled = await Ledger(self._kafka).read(self._client, self._ledger, self._letters)
        # Letters that fail again land behind these ends, and so wait for the next call.
        ends = await list_offsets(self._client, partitions, LATEST)
        for partition, before in zip(partitions, settled, strict=True):
            await self._settle_partition(partition, before, ends[partition])
        return self._outcomes

    async def _settle_partition(self, partition: Partition, settled: Settled, end: int) -> None:
        reader, first_left = Reader(self._client, partition, settled.start), end
        while reader.position < end:
            taken: dict[tuple[str, str], int] = {}
            for record in await reader.read(0.5):
                offset, letter = record.offset, DeadLetter.read(record, partition.partition)
                if offset >= end or not settled.waits(offset, letter.lane, letter.cause):
                    continue
                chosen = self._selection.holds(letter, partition.partition, offset)
                if chosen and await self._take(letter):
                    taken[letter.lane, letter.cause] = offset
                else:
                    first_left = min(first_left, offset)
            start, before = min(first_left, reader.position), settled
            if self._selection.id is None:
                settled = settled.with_more(start, {kind: last + 1 for kind, last in taken.items()})
            else:
                settled = settled.with_more(start, offsets=taken.values())
            if settled != before:
                await self._commit(partition, settled)

    async def _take(self, letter: DeadLetter) -> bool:
        outcome = await self._send_back(letter) if self._replaying else "dismissed"
        self._outcomes[letter.lane, outcome] += 1
        return outcome != _NO_WORKER

    async def _send_back(self, letter: DeadLetter) -> str:
        if not letter.lane:
            return "not a dead letter"
        if letter.lane not in self._replay_topics:
            self._replay_topics[letter.lane] = await self._attended_replay_topic(letter.lane)
        if (topic := self._replay_topics[letter.lane]) is None:
            return _NO_WORKER
        if letter.truncated:
            if (original := await self._original(letter)) is None:
                return "original expired"
            cut = letter.record
            cut.key, cut.value, cut.headers = original.key, original.value, original.headers
            # A later stage may have seen the record in another form than its first one did.
            letter = replace(letter, truncated=False, stage=cut.origin_topic)
        if letter.fits(topic.max_bytes):
            self._outgoing[topic].append(letter.encode(topic.max_bytes))
            return "replayed"
        self._outgoing[self._letters].append(letter.encode(self._letters.max_bytes))
        return f"still waiting: too large for {topic.name}"

    async def _attended_replay_topic(self, lane: str) -> LiveTopic | None:
        if not await members(self._client, self._kafka.prefix + group_of(lane)):
            return None
        name = self._kafka.prefix + replay_topic(lane).name
        return (await describe_topics(self._client, [name])).get(name)

    async def _original(self, letter: DeadLetter) -> Record | None:
        cut = letter.record
        # A source's topic has no prefix.
        for name in dict.fromkeys([self._kafka.prefix + cut.origin_topic, cut.origin_topic]):
            if topic := (await describe_topics(self._client, [name])).get(name):
                partition = topic.partition(cut.origin_partition)
                reader = Reader(self._client, partition, cut.origin_offset)
                for found in (await reader.read(max_bytes=1))[:1]:
                    if (found.offset, found.timestamp) == (cut.origin_offset, cut.timestamp):
                        return found
                break
        return None

    async def _commit(self, partition: Partition, settled: Settled) -> None:
        self._outgoing[self._ledger].append(settled.record(self._letters, partition))
        batches = {
            topic.partition(0): list(encode(records, topic))
            for topic, records in self._outgoing.items()
        }
        self._outgoing.clear()
        async with transaction(self._producer):
            await deliver(self._producer, batches)
            group = self._kafka.prefix + REPLAY_GROUP
            await add_offset(self._producer, group, partition, settled.start)
