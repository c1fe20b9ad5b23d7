"""A worker's copy of the shared state, and the scorer that follows from it.

Each scorer is built on a thread of its own, from the current state alone, while the stream goes on
with the one before.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Generic, TypeVar

import numpy as np
import phonenumbers

from siftstream.errors import Refused, UserError
from siftstream.kafka.topics import Topic
from siftstream.runtime import Followed, Record
from siftstream.sms import metrics, shared_state
from siftstream.sms.engine.model import Model
from siftstream.sms.live.corrections import Correction, Learner, correction_id
from siftstream.sms.live.memory import ENTRY, Memory
from siftstream.sms.live.messages import Messages
from siftstream.sms.live.outcomes import label_of
from siftstream.sms.live.policy.templates import compile_templates
from siftstream.sms.live.scoring import Scorer
from siftstream.sms.records import scored_closings
from siftstream.sms.releases import DEFAULT, MODELS, Releases
from siftstream.sms.settings import Settings

log = logging.getLogger(__name__)

Item = TypeVar("Item")

_LONGEST_REST_SECONDS = 0.3
_WITHDRAWN_KEPT = 100


class Table(Generic[Item]):
    """A compacted topic's items, in the order of each key's last write."""

    def __init__(self, read: Callable[[bytes], Item], limit: int, what: str) -> None:
        self.items: dict[bytes, Item] = {}
        self.unreadable: set[bytes] = set()
        self._read, self._limit, self._what = read, limit, what

    def apply(self, records: Iterable[Record]) -> None:
        for record in records:
            key = record.key or b""
            self.items.pop(key, None)
            self.unreadable.discard(key)
            try:
                if record.value is not None:
                    self.items[key] = self._read(record.value)
            except UserError as error:
                if not self.unreadable:
                    log.error(f"leaving out one of the {self._what}: {error}")
                self.unreadable.add(key)

    def require_room(self, new: int) -> None:
        if len(self.items) + new > self._limit:
            raise Refused("too_many", f"there may be {self._limit:,} {self._what}; delete some")


def corrections_table() -> Table[Correction]:
    return Table(shared_state.read_correction, shared_state.MAX_CORRECTIONS, "corrections")


class Replica:
    def __init__(self, default: Model, threshold: float | None, region: str | None) -> None:
        self.default, self.region = default, region
        self.corrections = corrections_table()
        self.releases = Releases()
        self.release = DEFAULT
        self.ready = False
        self._threshold = threshold
        self._refused_models = self._unread_history = 0
        self._memory = Memory.empty()
        self._withdrawn: dict[bytes, Correction] = {}
        self.learner = self._learner_of(default)
        self.scorer = Scorer(self.learner.model, memory=self._memory)
        self._lock = threading.Lock()
        self._changed: set[Topic] = set()
        self._builder = ThreadPoolExecutor(1, thread_name_prefix="sms-state")
        self._rest_until = 0.0
        # Done once the scorer reflects all that was applied before.
        self.settled: Future[None] = self._builder.submit(self._count)

    @classmethod
    def of(cls, settings: Settings) -> "Replica":
        region = settings.sms_region.upper() or None
        if region and region not in phonenumbers.SUPPORTED_REGIONS:
            raise UserError(
                f"--sms-region takes a country's two letters, such as GB, not {region!r}"
            )
        model = Model.load(settings.sms_model) if settings.sms_model else Model.starter()
        return cls(model, settings.sms_threshold, region)

    def followed(self) -> list[Followed]:
        appliers = {
            MODELS: self.releases.apply,
            shared_state.CORRECTIONS: self._apply_corrections,
        }
        rebuilt = [Followed(t, partial(self._apply, t, apply)) for t, apply in appliers.items()]
        return [*rebuilt, Followed(shared_state.HISTORY, self._remember)]

    @property
    def unreadable(self) -> int:
        return len(self.corrections.unreadable) + self._refused_models + self._unread_history

    def get_ready(self) -> None:
        """Call once caught up. It compiles what a first correction or template would wait for."""
        if not self.ready:
            reports = [Correction(f"Hi {n}", True) for n in range(9)]
            probe = Messages.of([{"text": "Hi", "sender": "1"}])
            self.scorer.taught(self.learner, reports).score(probe)
            self._memory.load(np.empty(0, ENTRY))
            compile_templates()
            self.settled.result()
            scored_closings(self.scorer.model.name)
            self.ready = True

    def scorer_with(self, model: Model) -> Scorer:
        """What the scorer would be, were this model published."""
        return self.scorer.taught(self._learner_of(model), list(self.corrections.items.values()))

    def recall(self, id_: str) -> Correction | None:
        """A correction that is stored, or was withdrawn a short while ago."""
        key = id_.encode(errors="replace")
        return self.corrections.items.get(key) or self._withdrawn.get(key)

    def by_handle(self, handle: str) -> Correction | None:
        """Like `recall`, by the id that routes show."""
        known = [*self.corrections.items.values(), *self._withdrawn.values()]
        return next((each for each in known if each.handle == handle), None)

    def correction_of(self, text: str) -> dict[str, str] | None:
        """What a listed message says of the correction that is stored for its text."""
        held = self.corrections.items.get(correction_id(text).encode())
        return {"id": held.handle, "label": label_of(held.spam)} if held else None

    def snapshot(self) -> Releases:
        with self._lock:
            return Releases(dict(self.releases.values))

    def _apply_corrections(self, records: Sequence[Record]) -> None:
        for record in records:
            if record.value is None and (held := self.corrections.items.get(record.key or b"")):
                self._withdrawn[record.key or b""] = held
        self._withdrawn = dict(list(self._withdrawn.items())[-_WITHDRAWN_KEPT:])
        self.corrections.apply(records)
        # Those of release 0.1.0 have no handle, and all workers agree on their offsets.
        for record in reversed(records):
            key = record.key or b""
            if (held := self.corrections.items.get(key)) and not held.handle:
                self.corrections.items[key] = replace(held, handle=f"{record.offset:024x}")

    def _remember(self, records: Sequence[Record]) -> None:
        for record in records:
            if record.value and (record.key or b"").startswith(shared_state.HISTORY_PAGE):
                try:
                    self._memory.load(shared_state.read_history(record.value))
                except UserError as error:
                    if not self._unread_history:
                        log.error(f"leaving out a part of the senders' history: {error}")
                    self._unread_history += 1

    def _apply(
        self, topic: Topic, apply: Callable[[Sequence[Record]], None], records: Sequence[Record]
    ) -> None:
        with self._lock:
            if not self._changed:
                self.settled = self._builder.submit(self._rebuild)
            self._changed.add(topic)
            apply(records)

    def _rebuild(self) -> None:
        # Under a steady flow of changes, resting leaves the processor to the stream.
        time.sleep(max(0, self._rest_until - time.monotonic()))
        started = time.monotonic()
        with self._lock:
            changed, self._changed = self._changed, set()
            corrections = list(self.corrections.items.values())
        try:
            release, learner = self.release, self.learner
            if MODELS in changed:
                releases = self.snapshot()
                release, model = releases.choose(self.default)
                self._refused_models = releases.names().index(release)
                learner = self._learner_of(model)
                # Made here, so that the stream finds them in the cache.
                scored_closings(model.name)
            scorer = self.scorer.taught(learner, corrections)
        except Exception:
            log.exception("cannot apply the shared state; keeping the scorer from before")
            raise
        self.scorer, self.release, self.learner = scorer, release, learner
        self._count()
        ended = time.monotonic()
        self._rest_until = ended + min(3 * (ended - started), _LONGEST_REST_SECONDS)

    def _learner_of(self, model: Model) -> Learner:
        return Learner(model if self._threshold is None else model.with_threshold(self._threshold))

    def _count(self) -> None:
        spam = [correction.spam for correction in list(self.corrections.items.values())]
        metrics.CORRECTIONS.labels("ham").set(spam.count(False))
        metrics.CORRECTIONS.labels("spam").set(spam.count(True))
        metrics.MODEL.clear()
        metrics.MODEL.labels(self.scorer.model.name).set(1)
