"""Reads verdicts back from their topics, so that any worker can show those of all."""

import asyncio
import itertools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from siftstream.errors import Refused
from siftstream.kafka.topics import Topic
from siftstream.runtime import Record
from siftstream.runtime.runtime import Runtime
from siftstream.sms.live.parts import MAX_PARTS, joint_texts, part_of
from siftstream.sms.records import parse_message

# Asks for one of Kafka's batches at a time, or for many small ones.
_FETCH_BYTES = 128 * 1024
_FARTHEST_LOOK_BACK = 100_000


class Verdict(NamedTuple):
    topic: Topic
    partition: int
    offset: int
    time: float
    fields: dict[str, Any]
    # For a part, the text of its long message.
    whole_text: str


async def latest(runtime: Runtime, topics: Iterable[Topic], limit: int) -> list[Verdict]:
    places = [(t, n, end) for t in topics for n, end in enumerate(await runtime.ends(t)) if end]
    tails = await asyncio.gather(*(_tail(runtime, *place, limit) for place in places))
    found = [
        verdict
        for (topic, partition, _), tail in zip(places, tails, strict=True)
        for verdict in _verdicts(topic, partition, tail)
    ]
    return sorted(found, key=lambda verdict: (verdict.time, verdict.offset), reverse=True)[:limit]


async def verdict_at(runtime: Runtime, topic: Topic, partition: int, offset: int) -> Verdict | None:
    ends = await runtime.ends(topic)
    if partition >= len(ends) or offset >= ends[partition]:
        return None
    start, end = max(0, offset - MAX_PARTS), min(ends[partition], offset + MAX_PARTS)
    around = _verdicts(topic, partition, await _between(runtime, topic, partition, start, end))
    return next((verdict for verdict in around if verdict.offset == offset), None)


async def _tail(
    runtime: Runtime, topic: Topic, partition: int, end: int, limit: int
) -> list[Record]:
    """Transaction markers and aborted records take up offsets too."""
    span = 2 * limit
    while True:
        records = await _between(runtime, topic, partition, max(0, end - span), end)
        if len(records) >= limit or span >= min(end, _FARTHEST_LOOK_BACK):
            return records[-2 * limit :]
        span *= 16


async def _between(
    runtime: Runtime, topic: Topic, partition: int, start: int, end: int
) -> list[Record]:
    reader, records = runtime.reader(topic, partition, start), []
    while reader.position < end:
        records += await reader.read(wait=0.1, max_bytes=_FETCH_BYTES)
    return [record for record in records if record.offset < end]


def _verdicts(topic: Topic, partition: int, records: Sequence[Record]) -> list[Verdict]:
    verdicts = []
    for record in records:
        try:
            fields = parse_message(record.value)
        except Refused:
            continue
        time = record.timestamp / 1000
        verdicts.append(Verdict(topic, partition, record.offset, time, fields, fields["text"]))
    # The parts of one message are written side by side, at one time.
    joined = []
    for _, run in itertools.groupby(verdicts, lambda v: (v.time, bool(part_of(v.fields)))):
        together = list(run)
        texts = joint_texts(verdict.fields for verdict in together)
        joined += [v._replace(whole_text=text) for v, text in zip(together, texts, strict=True)]
    return joined
