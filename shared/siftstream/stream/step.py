"""Runs a stage's processor on a batch, and encodes what it returns. No I/O happens here."""

import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from aiokafka import TopicPartition

from siftstream.stream.catalog import Catalog
from siftstream.stream.dead_letters import DeadLetter
from siftstream.stream.lane import Processor, Stage
from siftstream.stream.output import Outgoing, Output
from siftstream.stream.packs import pack
from siftstream.stream.records import DEFAULT_COLLECTION, Forwarded, Refused
from siftstream.stream.writer import Batches, encode
from siftstream.topics import DEAD_LETTERS, Topic


def process(stage: Stage, processor: Processor, records: Sequence[Any], out: Output) -> None:
    # A work topic holds only what an earlier stage has already let in.
    limit = stage.max_record_bytes
    if stage.state is None and max([len(record.value or b"") for record in records]) > limit:
        for record in records:
            if (size := len(record.value or b"")) > limit:
                out.reject(record, Refused("too_large", f"{size:,} bytes; the limit is {limit:,}"))
        records = [record for record in records if len(record.value or b"") <= limit]
    if records:
        processor.process(records, out)


def probe(stage: Stage) -> None:
    """Raises whatever stops a fresh processor from handling a record that is known to be good."""
    now = int(time.time() * 1000)
    record = Forwarded(DEFAULT_COLLECTION, None, stage.probe, [], now, stage.topic.name, 0, 0)
    processor, out = stage.processor(), Output()
    try:
        processor.restore({})
        processor.process([record], out)
    finally:
        processor.close()
    if out.rejected:
        raise out.rejected[0][1]


def encode_output(out: Output, lane: str, stage: Stage, catalog: Catalog) -> Batches:
    outgoing: dict[tuple[Topic, TopicPartition], list[Outgoing]] = defaultdict(list)

    def beside_input(topic: Topic) -> list[Outgoing]:
        return outgoing[topic, catalog[topic].partition(out.partition)]

    for topic, records in out.emitted.items():
        beside_input(topic).extend(records)
    if stage.state:
        beside_input(stage.state).extend((key, value, []) for key, value in out.state.items())
    for record, refusal in out.rejected:
        letter = DeadLetter.of(lane, out.topic, record, refusal)
        beside_input(DEAD_LETTERS).append(letter.encode(catalog[DEAD_LETTERS].max_bytes))
    for topic, forwarded in out.forwarded.items():
        routes = {record.route for record in forwarded}
        partition_of = {route: catalog[topic].partition_of(route) for route in routes}
        by_partition = defaultdict(list)
        for record in forwarded:
            by_partition[partition_of[record.route]].append(record)
        for partition, together in by_partition.items():
            outgoing[topic, partition].extend((None, packed, []) for packed in pack(together))
    return {
        partition: list(encode(records, catalog[topic]))
        for (topic, partition), records in outgoing.items()
        if records
    }
