"""Turns spam verdicts into the edges of the `rings` collection."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from siftstream.graph.engine.kinds import LINK, NUMBER, SENDER
from siftstream.runtime import Record
from siftstream.verdicts.indicators import callback_numbers, links, normal_sender
from siftstream.verdicts.masking import masked
from siftstream.verdicts.sampling import Allowance, messages_at

_BURST_SECONDS = 20
_READ_CHARACTERS = 2000
_MOST_TIES = 8
_NAME_LENGTH = 200


class SpamEdges:
    """Reads `per_second` messages a second on average, and an even sample of any more."""

    def __init__(self, per_second: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._allowance, self._clock = Allowance(per_second * _BURST_SECONDS, per_second), clock

    def __call__(self, records: Sequence[Record], _: int) -> list[tuple[Record, dict[str, Any]]]:
        count = self._allowance.take(len(records), self._clock())
        sample = messages_at(records, (place * len(records) // count for place in range(count)))
        latest = {pair: record for record, message in sample for pair in _ties(message)}
        return [
            (record, {"source": one, "target": other}) for (one, other), record in latest.items()
        ]


def _ties(message: dict[str, Any]) -> list[tuple[str, str]]:
    sender, text = message.get("sender"), message["text"][:_READ_CHARACTERS]
    if type(sender) not in (str, int):
        return []
    # A shortener with no path after it names nobody.
    ties = [LINK + link.owner for link in links(text) if link.path[1:] or not link.shortened]
    # A long code may pass for a number.
    ties += [NUMBER + number for number in callback_numbers(masked(text))]
    name = normal_sender(str(sender)[:_NAME_LENGTH]) if ties else ""
    return [(_node(SENDER + name), _node(tie)) for tie in ties[:_MOST_TIES] if name]


def _node(name: str) -> str:
    return name[:_NAME_LENGTH].replace("\0", "")
