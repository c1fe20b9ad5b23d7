"""Takes messages from sms.spam for the campaigns collection, at a rate that no flood can raise."""

import random
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from siftstream.docs.engine.templates import READ_CHARACTERS
from siftstream.docs.topics import CAMPAIGNS
from siftstream.runtime import Record
from siftstream.verdicts.sampling import Allowance, messages_at
from siftstream.verdicts.topics import SMS_SPAM

# For each partition.
BURST, A_SECOND = 5000, 50


class SpamSampler:
    """Takes every message until the allowance is spent. Then it takes a random few, unread until
    chosen, and gives each the weight of those that it stands for."""

    def __init__(self, seed: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._random, self._clock = random.Random(seed), clock
        self._allowances: dict[int, Allowance] = defaultdict(lambda: Allowance(BURST, A_SECOND))
        # Messages since the last one was taken.
        self._passed: Counter[int] = Counter()

    def __call__(
        self, records: Sequence[Record], partition: int
    ) -> list[tuple[Record, dict[str, Any]]]:
        count = self._allowances[partition].take(len(records), self._clock())
        self._passed[partition] += len(records)
        if not count:
            return []
        weight, taken = self._passed.pop(partition) / count, []
        for record, message in messages_at(
            records, self._random.sample(range(len(records)), count)
        ):
            fields = {
                "collection": CAMPAIGNS,
                "id": f"{SMS_SPAM.name}/{partition}/{record.offset}",
                "text": message["text"][:READ_CHARACTERS],
                "sender": message.get("sender"),
                "weight": weight,
            }
            taken.append((record, fields))
        return taken
