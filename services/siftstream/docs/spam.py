"""Takes messages from sms.spam for the campaigns collection, at a rate that no flood can raise."""

import random
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from siftstream.docs.engine.templates import READ_CHARACTERS
from siftstream.docs.job import CAMPAIGNS
from siftstream.stream import Record, Refused, parse_object
from siftstream.topics import SMS_SPAM

# For each partition.
BURST, A_SECOND = 5000, 50


@dataclass
class _Allowance:
    left: float = BURST
    updated: float = 0
    # Messages passed over since the last one was taken.
    skipped: int = 0


class SpamSampler:
    """Takes every message until the allowance is spent. Then it takes a random few, unread until
    chosen, and gives each the weight of those that it stands for."""

    def __init__(self, seed: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._random, self._clock = random.Random(seed), clock
        self._allowances: defaultdict[int, _Allowance] = defaultdict(_Allowance)

    def __call__(
        self, records: Sequence[Record], partition: int
    ) -> list[tuple[Record, dict[str, Any]]]:
        allowance, now = self._allowances[partition], self._clock()
        allowance.left = min(BURST, allowance.left + A_SECOND * (now - allowance.updated))
        count = min(len(records), int(allowance.left))
        allowance.left, allowance.updated = allowance.left - count, now
        allowance.skipped += len(records)
        if not count:
            return []
        weight, allowance.skipped = allowance.skipped / count, 0
        taken = []
        for place in sorted(self._random.sample(range(len(records)), count)):
            record = records[place]
            try:
                message = parse_object(record.value)
            except Refused:
                continue
            if type(text := message.get("text")) is str:
                fields = {
                    "collection": CAMPAIGNS,
                    "id": f"{SMS_SPAM.name}/{partition}/{record.offset}",
                    "text": text[:READ_CHARACTERS],
                    "sender": message.get("sender"),
                    "weight": weight,
                }
                taken.append((record, fields))
        return taken
