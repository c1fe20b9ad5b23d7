"""Gives each dead letter one more try, in the stage that refused it.

Letters go to their lane's private topic and not back to their input, where other readers of that
topic would see them twice.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from siftstream.errors import Refused
from siftstream.kafka.catalog import ensure_topics
from siftstream.kafka.connection import Client, Partition, open_producer
from siftstream.kafka.groups import committed_offset
from siftstream.kafka.reader import LATEST, Reader, list_offsets
from siftstream.kafka.records import Record
from siftstream.kafka.topics import DOCUMENT_BYTES, MIB, Topic
from siftstream.kafka.writer import add_offset, deliver, encode, transaction
from siftstream.program.settings import KafkaSettings
from siftstream.runtime import step
from siftstream.runtime.dead_letters import DEAD_LETTERS, DeadLetter
from siftstream.runtime.output import Output
from siftstream.runtime.topology import Processor, Stage, Topology, group_of

_GROUP = group_of("replay")


def replay_topic(lane: str) -> Topic:
    return Topic(f"siftstream.{lane}.replays", max_bytes=DOCUMENT_BYTES + MIB, partitions=1)


def replay_stage(lane: Topology) -> Stage:
    return Stage(
        replay_topic(lane.name),
        lambda: _Replayer(lane),
        probe=b"",
        max_record_bytes=DOCUMENT_BYTES,
    )


class _Replayer(Processor):
    def __init__(self, lane: Topology) -> None:
        self._stages = {stage.topic.name: stage for stage in lane.stages}
        self._processor = cache(lambda stage: stage.processor())

    def process(self, records: Sequence[Record], out: Output) -> None:
        for record in records:
            if not record.headers:
                continue  # the probe
            letter = DeadLetter.decode(record)
            while letter.stage == out.topic:
                # It crashed here last time, and so was wrapped in a second letter.
                letter = DeadLetter.decode(letter.record)
            stage = self._stages.get(letter.stage)
            before = len(out.rejected)
            if stage is None:
                out.reject(letter.record, Refused("no_stage", "this worker lacks the stage"))
            elif stage.state:
                out.forward(stage.topic, letter.record.route, letter.record)
            else:
                step.process(stage, self._processor(stage), [letter.record], out)
            for _, refusal in out.rejected[before:]:
                refusal.stage = letter.stage


async def replay(kafka: KafkaSettings) -> Counter[tuple[str, str]]:
    """Replay the letters that no earlier call has. Returns their number by lane and outcome."""
    outcomes: Counter[tuple[str, str]] = Counter()
    group = kafka.prefix + _GROUP
    topic = (await ensure_topics(kafka, [DEAD_LETTERS]))[DEAD_LETTERS]
    async with open_producer(kafka, _GROUP) as producer:
        # Letters that fail again land behind these ends, and so wait for the next call.
        ends = await list_offsets(producer.client, topic.all_partitions(), LATEST)
        for partition, end in ends.items():
            start = await committed_offset(producer.client, group, partition)
            reader = Reader(producer.client, partition, start or 0)
            while reader.position < end:
                records = [record for record in await reader.read(0.5) if record.offset < end]
                by_lane = await _whole_letters(producer.client, kafka, records, outcomes)
                batches = {}
                for spec, live in (await ensure_topics(kafka, by_lane)).items():
                    outgoing = (letter.encode(live.max_bytes) for letter in by_lane[spec])
                    batches[live.partition(0)] = list(encode(outgoing, live))
                async with transaction(producer):
                    await deliver(producer, batches)
                    await add_offset(producer, group, partition, min(reader.position, end))
    return outcomes


async def _whole_letters(
    client: Client,
    kafka: KafkaSettings,
    records: list[Record],
    outcomes: Counter[tuple[str, str]],
) -> dict[Topic, list[DeadLetter]]:
    by_lane = defaultdict(list)
    for record in records:
        try:
            letter = DeadLetter.decode(record)
        except Refused:
            outcomes["", "not a dead letter"] += 1
            continue
        whole = await _reread(client, kafka, letter) if letter.truncated else letter
        outcomes[letter.lane, "replayed" if whole else "original expired"] += 1
        if whole:
            by_lane[replay_topic(letter.lane)].append(whole)
    return by_lane


async def _reread(client: Client, kafka: KafkaSettings, letter: DeadLetter) -> DeadLetter | None:
    cut = letter.record
    partition = Partition(kafka.prefix + cut.origin_topic, cut.origin_partition)
    for original in (await Reader(client, partition, cut.origin_offset).read(max_bytes=1))[:1]:
        if original.offset == cut.origin_offset:
            cut.key, cut.value, cut.headers = original.key, original.value, original.headers
            return replace(letter, truncated=False)
    return None
