"""Runs a stage's processor on a batch, and encodes what it returns. No I/O happens here."""

import logging
import math
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import orjson

from siftstream.errors import Refused, UserError
from siftstream.kafka.batches import Unread
from siftstream.kafka.catalog import Catalog
from siftstream.kafka.connection import OUTAGES, Partition
from siftstream.kafka.frames import Frames, largest_value, timestamps_of
from siftstream.kafka.records import Outgoing
from siftstream.kafka.topics import Topic
from siftstream.kafka.writer import Encoded, encode
from siftstream.runtime.checkpoint import Stored
from siftstream.runtime.crashes import CrashLimit
from siftstream.runtime.dead_letters import DEAD_LETTERS, DeadLetter
from siftstream.runtime.feed import Feed, Position
from siftstream.runtime.output import Output
from siftstream.runtime.packs import packs_by_partition, size_of, timestamps_within
from siftstream.runtime.records import DEFAULT_COLLECTION, Forwarded, too_large
from siftstream.runtime.topology import Postponed, Processor, Stage

log = logging.getLogger(__name__)

# A stage with state keeps its position beside that state, since a group's offsets expire.
POSITION_KEY = b"\0position"


@dataclass(frozen=True)
class Done:
    """A batch that is ready to commit."""

    out: Output
    batches: Encoded
    position: Position
    records: int
    timestamps: np.ndarray


class Crash(Exception):
    """The processor raised `__cause__` on these records, and may be half changed."""

    def __init__(self, records: Sequence[Any]) -> None:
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
        records, cause = feed.take()
        if not records:
            return None
        if cause:
            return self._give_up(feed, records[0], cause)
        started, out = time.monotonic(), self._output(feed)
        try:
            process(self._stage, self.processor, records, out)
            done = self._done(out, feed, records)
        except Postponed:
            feed.postpone(len(records))
            return None
        except (*OUTAGES, MemoryError):
            raise
        except Exception as error:
            raise Crash(feed.unbundle(len(records))) from error
        feed.pace(done.records, time.monotonic() - started)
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
            feed.put_back(1, (0, crash.__cause__ or crash))
        else:
            feed.put_back(len(crash.records), self._first_to_crash(crash.records))

    def _first_to_crash(self, records: Sequence[Any]) -> tuple[int, BaseException] | None:
        """Nothing is written. If no record crashes alone, smaller batches will get through."""
        for place in range(len(records)):
            out = Output(self._stage.topic.name, self._partition, caught_up=False)
            try:
                process(self._stage, self.processor, records[place : place + 1], out)
                self._encode(out)
                for topic, hook in out.write_hooks.items():
                    hook(list(range(len(out.emitted[topic]))), out)
            except (*OUTAGES, MemoryError, Postponed):
                raise
            except Exception as error:
                return place, error
        return None

    def _give_up(self, feed: Feed, record: Any, cause: BaseException) -> Done:
        if not isinstance(cause, Refused):
            log.error("a record crashed its stage", extra={"lane": self._lane}, exc_info=cause)
            # Letters that crashed before would stop their partition at every replay.
            if not (self._stage.replays or getattr(record, "replayed", False)):
                self._crashes.count_crash()
            cause = Refused("crash", f"{type(cause).__name__}: {cause}")
        out = self._output(feed)
        out.reject(record, cause)
        return self._done(out, feed, [record])

    def tick(self, feed: Feed) -> Done | None:
        out = self._output(feed)
        self.processor.due = math.inf
        self.processor.tick(out)
        changes = out.emitted, out.relayed, out.forwarded, out.state, out.rejected, out.commit_hooks
        return self._done(out, feed, []) if any(changes) else None

    def nothing(self, feed: Feed) -> Done:
        return self._done(self._output(feed), feed, [])

    def follow_up(self, done: Done, written: dict[Partition, list[range]]) -> Encoded:
        out = Output(done.out.topic, self._partition)
        for topic, hook in done.out.write_hooks.items():
            batches = written.get(self._catalog[topic].partition(self._partition), [])
            hook([offset for batch in batches for offset in batch], out)
        return self._encode(out)

    def _output(self, feed: Feed) -> Output:
        caught_up = feed.reader.caught_up and not feed.has_more
        return Output(self._stage.topic.name, self._partition, caught_up=caught_up)

    def _done(self, out: Output, feed: Feed, records: Sequence[Any]) -> Done:
        batches = self._encode(out, feed.position)
        count = sum(map(size_of, records)) if self._stage.state else len(records)
        self._crashes.records += count
        # A record that was passed on has its age taken where it is finished.
        # What begins on a work topic, as a summary does, stands for no record.
        passed = (r for work, r in out.forwarded.items() if r and r[0].origin_topic != work.name)
        passed_on = sum(map(size_of, chain.from_iterable(passed))) >= count
        finished = [] if passed_on or self._stage.sampled else records
        timestamps = timestamps_within(finished) if self._stage.state else timestamps_of(finished)
        for encoded in (out.emitted, out.relayed, out.forwarded, out.state):
            encoded.clear()
        feed.release()
        return Done(out, batches, feed.position, count, np.asarray(timestamps))

    def _encode(self, out: Output, position: Position | None = None) -> Encoded:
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
        batches = {
            partition: list(encode(records, catalog[topic]))
            for (topic, partition), records in outgoing.items()
            if records
        }
        for topic, relay in out.relayed:
            partition = catalog[topic].partition(self._partition)
            batches.setdefault(partition, []).extend(relay.batches(catalog[topic]))
        return batches


def process(stage: Stage, processor: Processor, records: Sequence[Any], out: Output) -> None:
    if not isinstance(records, Frames) and type(last := records[-1]) is Unread:
        out.reject(last, last.refusal())
        records = records[:-1]
    limit = stage.max_record_bytes
    if stage.reads_input and largest_value(records) > limit:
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
    for topic, relay in out.relayed:
        next(relay.cut(topic.max_bytes))
    if out.rejected:
        raise out.rejected[0][1]
