"""Gives each dead letter one more try, in the stage that refused it.

Letters go to their lane's private topic and not back to their input, where other readers of that
topic would see them twice.
"""

from collections.abc import Sequence
from functools import cache

from siftstream.errors import Refused
from siftstream.kafka.records import Record
from siftstream.kafka.topics import MIB, Topic
from siftstream.runtime import step
from siftstream.runtime.dead_letters import DeadLetter
from siftstream.runtime.output import Output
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
