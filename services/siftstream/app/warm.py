"""Fills Numba's cache by running every lane on sample traffic, with lists in place of Kafka."""

import itertools
import math
import time
from collections.abc import Iterable, Sequence

from siftstream.app.lanes import LANES
from siftstream.collections.keeper import Keeper
from siftstream.kafka.records import Outgoing
from siftstream.kafka.topics import Topic
from siftstream.program.terminal import note
from siftstream.runtime import Forwarded, Output, Topology, step
from siftstream.sms.engine.corpus import written_messages
from siftstream.sms.engine.training import train

_SECONDS_OF_TRAFFIC = 10
# A second run starts from the first one's result, which takes other kernels.
_ROUNDS = 2
_EVERY_NTH_MESSAGE = 20


def compile_kernels() -> None:
    lanes = [lane.streaming().topology(lane.settings()) for lane in LANES.values()]
    sources = [lane.streaming().demo(0) for lane in LANES.values()]
    for lane in lanes:
        for stage in lane.stages:
            step.probe(stage)
        lane.warm_up()
    _train()
    rehearsal = _Rehearsal(lanes)
    for _ in range(_ROUNDS):
        for source in sources:
            for topic, key, value in itertools.chain(
                *itertools.islice(source, _SECONDS_OF_TRAFFIC)
            ):
                rehearsal.send(topic, [(key, value, [])])
        rehearsal.drain()
        rehearsal.run_periodic_jobs()
    note("The kernels of all lanes are compiled.")


def _train() -> None:
    """No worker trains a filter, but commands do: from nothing, and on top of another."""
    written = written_messages()[::_EVERY_NTH_MESSAGE]
    texts, labels = [each.text for each in written], [each.label for each in written]
    train(texts, labels, base=train(texts, labels))


class _Rehearsal:
    """One partition of every stage. What one stage writes goes to those that read it."""

    def __init__(self, lanes: Sequence[Topology]) -> None:
        self._stages = [(stage, stage.processor()) for lane in lanes for stage in lane.stages]
        self._followed = [followed for lane in lanes for followed in lane.followed]
        self._unread: dict[Topic, list[Forwarded]] = {}
        self._offsets = itertools.count()
        for _, processor in self._stages:
            processor.restore({})

    def send(self, topic: Topic, records: Iterable[Outgoing]) -> list[int]:
        now = int(time.time() * 1000)
        sent = [
            Forwarded("", *record, now, topic.name, 0, offset, offset=offset)
            for record, offset in zip(records, self._offsets, strict=False)
        ]
        self._unread.setdefault(topic, []).extend(sent)
        return [record.offset for record in sent]

    def drain(self) -> None:
        while self._unread:
            topic, records = self._unread.popitem()
            for stage, processor in self._stages:
                if records and stage.topic == topic:
                    out = Output(topic.name)
                    step.process(stage, processor, records, out)
                    self._commit(out)
            for followed in self._followed:
                if records and followed.topic == topic:
                    followed.apply(records)

    def run_periodic_jobs(self) -> None:
        """Each lane's jobs run in its own child process, as they do under a worker."""
        awaited = [
            (keeper, name, keeper.request_run(name))
            for _, keeper in self._stages
            if isinstance(keeper, Keeper)
            for name in keeper.collections
        ]
        for keeper, name, runs in awaited:
            while keeper.status(name)["finished_runs"] < runs:
                time.sleep(0.05)
                self._tick_due()
            if error := keeper.status(name)["error"]:
                raise RuntimeError(f"the run on the sample collection {name!r} failed: {error}")

    def _tick_due(self) -> None:
        for stage, processor in self._stages:
            if processor.due <= time.time():
                out = Output(stage.topic.name)
                processor.due = math.inf
                processor.tick(out)
                self._commit(out)

    def _commit(self, out: Output) -> None:
        offsets = {topic: self.send(topic, records) for topic, records in out.emitted.items()}
        for topic, hook in out.write_hooks.items():
            hook(offsets.get(topic, []), Output())
        for topic, records in out.forwarded.items():
            self._unread.setdefault(topic, []).extend(records)
