"""Gives each dead letter one more try, in the stage that refused it.

Letters go to their lane's private topic and not back to their input, where other readers of that
topic would see them twice.
"""

from collections.abc import Sequence
from functools import cache
from itertools import groupby
from operator import attrgetter

from siftstream.errors import Refused
from siftstream.kafka.records import Record
from siftstream.kafka.topics import MIB, Topic
from siftstream.runtime import step
from siftstream.runtime.dead_letters import DeadLetter
from siftstream.runtime.output import Output
from siftstream.runtime.records import Forwarded
from siftstream.runtime.topology import Processor, Stage, Topology


def replay_topic(lane: str, max_bytes: int = 8 * MIB) -> Topic:
    return Topic(f"siftstream.{lane}.replays", max_bytes=max_bytes, partitions=1)


def replay_stage(lane: Topology) -> Stage:
    largest = max(stage.topic.max_bytes for stage in lane.stages)
    return Stage(
        replay_topic(lane.name, largest),
        lambda: _Replayer(lane),
        probe=b"",
        max_record_bytes=max(largest, *(stage.max_record_bytes for stage in lane.stages)),
        replays=True,
    )


class _Replayer(Processor):
    def __init__(self, lane: Topology) -> None:
        self._stages = {stage.topic.name: stage for stage in lane.stages}
        self._processor = cache(lambda stage: stage.processor())

    def process(self, records: Sequence[Record], out: Output) -> None:
        # The probe has no headers.
        letters = [_innermost(record, out.topic) for record in records if record.headers]
        for name, alike in groupby(letters, attrgetter("stage")):
            before = len(out.rejected)
            self._retry(self._stages.get(name), [letter.record for letter in alike], out)
            for _, refusal in out.rejected[before:]:
                refusal.stage = name

    def _retry(self, stage: Stage | None, records: list[Forwarded], out: Output) -> None:
        if stage is None:
            for record in records:
                out.reject(record, Refused("no_stage", "this worker lacks the stage"))
        elif stage.state:
            for record in records:
                out.forward(stage.topic, record.route, record)
        else:
            step.process(stage, self._processor(stage), records, out)


def _innermost(record: Record, replays: str) -> DeadLetter:
    letter = DeadLetter.decode(record)
    while letter.stage == replays:
        # It crashed here last time, and so was wrapped in a second letter.
        letter = DeadLetter.decode(letter.record)
    return letter
