"""Makes rows of the filter's sample, few enough for the collection to span its whole window."""

import math
import random
from collections.abc import Sequence
from typing import Any

from siftstream.rules.why_spam import metadata
from siftstream.runtime import Record
from siftstream.verdicts.sample import Sampled


class Rows:
    """Each row notes as its `stride` how many verdicts it stands for."""

    def __init__(
        self, items: int, seconds: float, extra_fields: Sequence[str] = (), seed: int = 0
    ) -> None:
        self._room, self._seconds, self._extra_fields = items / 2, seconds, extra_fields
        # A count of verdicts that fades over the window's time.
        self._verdicts = self._last = 0.0
        self._random = random.Random(seed)

    def __call__(
        self, sample: Sequence[tuple[Record, Sampled]]
    ) -> list[tuple[Record, dict[str, Any]]]:
        taken, timed = [], []
        for record, message in sample:
            now = max(self._last, record.timestamp / 1000)
            self._verdicts *= math.exp((self._last - now) / self._seconds)
            self._verdicts, self._last = self._verdicts + message.weight, now
            stride = max(message.weight, self._verdicts / self._room)
            if self._random.random() * stride < message.weight:
                names = {"sender": message.sender, "customer": message.customer or None}
                fields = message.fields | names | {"text": message.text}
                seconds = message.time if 0 < message.time < now else now
                timed.append((fields, seconds))
                taken.append((record, {"decision": message.verdict, "sample": {"stride": stride}}))
        described = metadata.attributes_of_all(timed, self._extra_fields)
        return [
            (record, {"attributes": attributes} | row)
            for (record, row), attributes in zip(taken, described, strict=True)
        ]
