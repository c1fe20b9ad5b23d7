"""Reads verdicts back from their topics, so that any worker can show those of all."""

import itertools
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from siftstream.errors import Refused
from siftstream.kafka.topics import Topic
from siftstream.runtime import Record
from siftstream.runtime.runtime import Runtime
from siftstream.runtime.scanning import Hit, between
from siftstream.sms.live.parts import MAX_PARTS, joint_texts, part_of
from siftstream.sms.records import parse_message
from siftstream.verdicts.topics import SMS_HAM, SMS_INLINE, SMS_SPAM

VERDICT_TOPICS = {topic.name: topic for topic in (SMS_HAM, SMS_SPAM, SMS_INLINE)}
VerdictTopic = Literal["sms.ham", "sms.spam", "sms.inline"]


class Verdict(NamedTuple):
    topic: Topic
    partition: int
    record: Record
    fields: dict[str, Any]
    # For a part, the text of its long message, as far as it was read with it.
    whole_text: str

    @property
    def time(self) -> float:
        return self.record.timestamp / 1000

    @property
    def blocked(self) -> bool:
        is_inline = self.topic == SMS_INLINE
        return self.fields.get("verdict") == "spam" if is_inline else self.topic == SMS_SPAM


def verdicts_of(hits: Iterable[Hit]) -> list[Verdict]:
    """Leaves out what others wrote to the topics, if it is no message."""
    verdicts = []
    for hit in hits:
        with suppress(Refused):
            fields = parse_message(hit.record.value)
            verdicts.append(Verdict(*hit, fields, fields["text"]))
    joined = []
    for (is_part, *_), run in itertools.groupby(verdicts, _long_message):
        together = list(run)
        if is_part:
            texts = joint_texts(verdict.fields for verdict in together)
            together = [v._replace(whole_text=t) for v, t in zip(together, texts, strict=True)]
        joined += together
    return joined


async def parts_at(runtime: Runtime, topic: Topic, partition: int, offset: int) -> list[Verdict]:
    """The verdict at an offset and those of its sibling parts, in order; empty if there is none."""
    ends = await runtime.ends(topic)
    if partition >= len(ends) or offset >= ends[partition]:
        return []
    offsets = range(max(0, offset - MAX_PARTS), min(ends[partition], offset + MAX_PARTS))
    records = await between(runtime, topic, partition, offsets)
    around = verdicts_of(Hit(topic, partition, record) for record in records)
    own = next((verdict for verdict in around if verdict.record.offset == offset), None)
    return [verdict for verdict in around if own and _are_siblings(verdict, own)]


async def verdict_at(runtime: Runtime, topic: Topic, partition: int, offset: int) -> Verdict | None:
    parts = await parts_at(runtime, topic, partition, offset)
    return next((verdict for verdict in parts if verdict.record.offset == offset), None)


def _long_message(verdict: Verdict) -> tuple[object, ...]:
    """The parts of one message are written side by side, at one time."""
    return bool(part_of(verdict.fields)), verdict.topic, verdict.partition, verdict.time


def _are_siblings(one: Verdict, other: Verdict) -> bool:
    """A bulk sender's messages have the same text and time, and differ in their group."""
    if not (part := part_of(one.fields)) or not (other_part := part_of(other.fields)):
        return one is other
    return (part.group, one.time, one.whole_text) == (
        other_part.group,
        other.time,
        other.whole_text,
    )
