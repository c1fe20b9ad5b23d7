"""The dead letters that wait for a replay: how many of each cause, and the newest of each."""

import asyncio
import re
import time
from collections import Counter, defaultdict, deque
from dataclasses import replace
from functools import partial

from pydantic import BaseModel, Field

from siftstream.kafka.topics import MIB
from siftstream.runtime import Record
from siftstream.runtime.dead_letters import DEAD_LETTERS, DeadLetter
from siftstream.runtime.ledger import Settled
from siftstream.runtime.runtime import Runtime
from siftstream.verdicts.masking import masked_record

_KEPT_OF_A_CAUSE = 50
_KEPT_BYTES = 2000
# A flood is counted over several requests, so that no look at it holds up the lanes.
_READING_SECONDS = 0.2


class Cause(BaseModel):
    lane: str
    cause: str
    letters: int


class Waiting(BaseModel):
    letters: int
    complete: bool = Field(description="False while a flood is being counted; ask again.")
    causes: list[Cause]


class Letter(BaseModel):
    id: str = Field(description="Its partition and offset on the dead-letter topic.")
    lane: str
    cause: str
    detail: str
    topic: str
    partition: int
    offset: int
    time: float
    key: str | None
    value: str | None
    truncated: bool = Field(description="Whether the key or value goes on beyond what is shown.")
    masked: bool = Field(
        description="Whether its digits and codes are hidden, as those of an SMS are."
    )


class Letters:
    """Follows the topic from the oldest waiting letter, but only when it is asked."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._lock = runtime, asyncio.Lock()
        self._begin([])

    async def waiting(self) -> Waiting:
        async with self._lock:
            ends = await self._runtime.ends(DEAD_LETTERS)
            if (settled := await self._runtime.settled_letters()) != self._settled:
                self._begin(settled)
            complete = await self._read_to(ends)
        causes = [
            Cause(lane=lane, cause=cause, letters=count)
            for (lane, cause), count in self._counts.most_common()
        ]
        return Waiting(letters=self._counts.total(), complete=complete, causes=causes)

    def newest(self, lane: str | None, cause: str | None, limit: int) -> list[Letter]:
        """Among those that `waiting` has counted."""
        chosen = [
            kept
            for (its_lane, its_cause), letters in self._newest.items()
            if lane in (None, its_lane) and cause in (None, its_cause)
            for kept in letters
        ]
        chosen.sort(key=lambda kept: kept[:2], reverse=True)
        return [_shown(f"{part}/{offset}", letter) for offset, part, letter in chosen[:limit]]

    def _begin(self, settled: list[Settled]) -> None:
        self._settled, self._positions = settled, [each.start for each in settled]
        self._counts = Counter[tuple[str, str]]()
        self._newest = defaultdict[tuple[str, str], deque[tuple[int, int, DeadLetter]]](
            partial(deque, maxlen=_KEPT_OF_A_CAUSE)
        )

    async def _read_to(self, ends: list[int]) -> bool:
        deadline = time.monotonic() + _READING_SECONDS
        for partition, end in enumerate(ends):
            reader = self._runtime.reader(DEAD_LETTERS, partition, self._positions[partition])
            while reader.position < end:
                if time.monotonic() > deadline:
                    return False
                for record in await reader.read(max_bytes=MIB // 2):
                    self._count(partition, record)
                self._positions[partition] = reader.position
        return True

    def _count(self, partition: int, record: Record) -> None:
        letter = DeadLetter.read(record, partition)
        if not self._settled[partition].waits(record.offset, letter.lane, letter.cause):
            return
        kept = letter.record
        if max(len(kept.key or b""), len(kept.value or b"")) > _KEPT_BYTES:
            kept.key, kept.value = (it and it[:_KEPT_BYTES] for it in (kept.key, kept.value))
            letter = replace(letter, truncated=True)
        kept.headers = []
        self._counts[letter.lane, letter.cause] += 1
        self._newest[letter.lane, letter.cause].append((record.offset, partition, letter))


def _shown(letter_id: str, letter: DeadLetter) -> Letter:
    facts = {"id": letter_id, "time": letter.record.timestamp / 1000, "masked": False}
    shown = Letter.model_validate(letter.summary() | facts)
    # Other lanes read the verdict topics too, and a record with no lane could be anything.
    if letter.lane in ("sms", "") or shown.topic.startswith("sms."):
        shown.masked = True
        shown.key, shown.value = (it and masked_record(it) for it in (shown.key, shown.value))
        # A crash may quote the message. Our own reasons hold only limits and short positions.
        if letter.cause == "crash" or re.search(r"\d{4}", shown.detail):
            shown.detail = masked_record(shown.detail)
    return shown
