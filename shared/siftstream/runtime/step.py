"""Runs a stage's processor on a batch, and encodes what it returns. No I/O happens here."""

import logging
import math
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson

from siftstream.errors import Refused, UserError
from siftstream.kafka.batches import Unread
from siftstream.kafka.catalog import Catalog
from siftstream.kafka.connection import OUTAGES, Partition
from siftstream.kafka.records import Outgoing
from siftstream.kafka.topics import Topic
from siftstream.kafka.writer import Batches, encode
from siftstream.runtime.checkpoint import Stored
from siftstream.runtime.crashes import CrashLimit
from siftstream.runtime.dead_letters import DEAD_LETTERS, DeadLetter
from siftstream.runtime.feed import Feed, Position
from siftstream.runtime.output import Output
from siftstream.runtime.packs import packs_by_partition
from siftstream.runtime.records import DEFAULT_COLLECTION, Forwarded, too_large
from siftstream.runtime.topology import Postponed, Processor, Stage

log = logging.getLogger(__name__)

# A stage with state keeps its position beside that state, since a group's offsets expire.
POSITION_KEY = b"\0position"


@dataclass(frozen=True)
class Done:
    """A batch that is ready to commit."""

    out: Output
    batches: Batches
    position: Position
    records: int
    timestamps: np.ndarray


class Crash(Exception):
    """The processor raised `__cause__` on these records, and may be half changed."""

    def __init__(self, records: list[Any]) -> None:
        self.records = records


class Steps:
    """What one partition's owner asks of the lane's thread."""

    def __init__(
        self, lane: str, stage: Stage, partition: int, catalog: Catalog, crashes: CrashLimit
    ) -> None:
        self.processor, self._crashes = Processor(), crashes
        self._lane, self._stage, self._partition, self._catalog = lane, stage, partition, catalog

    def restore(self, state: dict[bytes, bytes]) -> None:
        self.close()
        self.processor = self._stage.processor()
        self.processor.restore(state)

    def close(self) -> None:
        closing, self.processor = self.processor, Processor()
        closing.close()

    def process(self, feed: Feed) -> Done | None:
        records = feed.take()
        if not records:
            return None
        if feed.culprit and records[0] is feed.culprit[0]:
            return self._give_up(feed, *feed.culprit)
        started, out = time.monotonic(), self._output(feed)
        try:
            process(self._stage, self.processor, records, out)
            done = self._done(out, feed, records)
        except Postponed:
            feed.postpone(records)
            return None
        except (*OUTAGES, MemoryError):
            raise
        except Exception as error:
            raise Crash(records) from error
        feed.pace(len(records), time.monotonic() - started)
        return done

    def isolate(self, feed: Feed, crash: Crash) -> None:
        """Find the record that crashed, and offer the batch again with that one marked.

        It needs a sound processor unless the batch was one record, and leaves it spoilt.
        """
        try:
            probe(self._stage)
        except Exception as error:
            raise UserError("a good record fails too, so the code is at fault") from error
        if len(crash.records) == 1:
            feed.culprit = crash.records[0], crash.__cause__ or crash
        else:
            feed.culprit = self._first_to_crash(crash.records)
        feed.put_back(crash.records)

    def _first_to_crash(self, records: list[Any]) -> tuple[Any, BaseException] | None:
        """Nothing is written. If no record crashes alone, smaller batches will get through."""
        for record in records:
            out = Output(self._stage.topic.name, self._partition, caught_up=False)
            try:
                process(self._stage, self.processor, [record], out)
                self._encode(out)
                for topic, hook in out.write_hooks.items():
                    hook(list(range(len(out.emitted[topic]))), out)
            except (*OUTAGES, MemoryError, Postponed):
                raise
            except Exception as error:
                return record, error
        return None

    def _give_up(self, feed: Feed, record: Any, cause: BaseException) -> Done:
        if not isinstance(cause, Refused):
            log.error("a record crashed its stage", extra={"lane": self._lane}, exc_info=cause)
            # Letters that crashed before would stop their partition at every replay.
            if not (self._stage.replays or getattr(record, "replayed", False)):
                self._crashes.count_crash()
            cause = Refused("crash", f"{type(cause).__name__}: {cause}")
        out, feed.culprit = self._output(feed), None
        out.reject(record, cause)
        return self._done(out, feed, [record])

    def tick(self, feed: Feed) -> Done | None:
        out = self._output(feed)
        self.processor.due = math.inf
        self.processor.tick(out)
        changed = out.emitted or out.forwarded or out.state or out.rejected or out.commit_hooks
        return self._done(out, feed, []) if changed else None

    def nothing(self, feed: Feed) -> Done:
        return self._done(self._output(feed), feed, [])

    def follow_up(self, done: Done, written: dict[Partition, list[range]]) -> Batches:
        out = Output(done.out.topic, self._partition)
        for topic, hook in done.out.write_hooks.items():
            batches = written.get(self._catalog[topic].partition(self._partition), [])
            hook([offset for batch in batches for offset in batch], out)
        return self._encode(out)

    def _output(self, feed: Feed) -> Output:
        caught_up = feed.reader.caught_up and not feed.has_more
        return Output(self._stage.topic.name, self._partition, caught_up=caught_up)

    def _done(self, out: Output, feed: Feed, records: list[Any]) -> Done:
        batches = self._encode(out, feed.position)
        self._crashes.records += len(records)
        # A record that was passed on has its age taken where it is finished.
        # What begins on a work topic, as a summary does, stands for no record.
        passed = (r for work, r in out.forwarded.items() if r and r[0].origin_topic != work.name)
        passed_on = sum(map(len, passed)) >= len(records)
        finished = [] if passed_on or self._stage.sampled else records
        timestamps = np.array([record.timestamp for record in finished])
        for encoded in (out.emitted, out.forwarded, out.state):
            encoded.clear()
        return Done(out, batches, feed.position, len(records), timestamps)

    def _encode(self, out: Output, position: Position | None = None) -> Batches:
        catalog = self._catalog
        outgoing: dict[tuple[Topic, Partition], list[Outgoing]] = defaultdict(list)

        def beside_input(topic: Topic) -> list[Outgoing]:
            return outgoing[topic, catalog[topic].partition(self._partition)]

        for topic, records in out.emitted.items():
            beside_input(topic).extend(records)
        if state := self._stage.state:
            beside_input(state).extend([(key, value, []) for key, value in out.state.items()])
            if position:
                stored = Stored(orjson.dumps(tuple(position)), catalog[self._stage.topic].id)
                beside_input(state).append(stored.record(POSITION_KEY))
        for record, refusal in out.rejected:
            letter = DeadLetter.of(self._lane, out.topic, record, refusal)
            beside_input(DEAD_LETTERS).append(letter.encode(catalog[DEAD_LETTERS].max_bytes))
        for topic, forwarded in out.forwarded.items():
            for partition, packs in packs_by_partition(forwarded, catalog[topic]).items():
                outgoing[topic, partition] += packs
        return {
            partition: list(encode(records, catalog[topic]))
            for (topic, partition), records in outgoing.items()
            if records
        }


def process(stage: Stage, processor: Processor, records: Sequence[Any], out: Output) -> None:
    if type(last := records[-1]) is Unread:
        out.reject(last, last.refusal())
        records = records[:-1]
    limit = stage.max_record_bytes
    if stage.reads_input and max([len(r.value or b"") for r in records], default=0) > limit:
        for record in records:
            if (size := len(record.value or b"")) > limit:
                out.reject(record, too_large(size, limit))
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
