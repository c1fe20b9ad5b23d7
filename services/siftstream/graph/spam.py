"""Turns spam verdicts into the edges of the `rings` collection."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from siftstream.graph.engine.kinds import LINK, NUMBER, SENDER
from siftstream.indicators import callback_numbers, links, normal_sender
from siftstream.stream import Record, Refused, parse_object

_BURST_SECONDS = 20
_READ_CHARACTERS = 2000
_MOST_TIES = 8
_NAME_LENGTH = 200


class SpamEdges:
    """Reads `per_second` messages a second on average, and an even sample of any more than that.

    The filter shares this process and can give 200,000 verdicts a second.
    """

    def __init__(self, per_second: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_second, self._clock = per_second, clock
        self._allowance, self._topped_up = per_second * _BURST_SECONDS, clock()

    def __call__(self, records: Sequence[Record], _: int) -> list[tuple[Record, dict[str, Any]]]:
        now = self._clock()
        earned = self._allowance + (now - self._topped_up) * self._per_second
        self._allowance, self._topped_up = min(earned, self._per_second * _BURST_SECONDS), now
        count = min(len(records), int(self._allowance))
        self._allowance -= count
        sample = (records[place * len(records) // count] for place in range(count))
        latest = {pair: record for record in sample for pair in _ties(record.value)}
        return [
            (record, {"source": one, "target": other}) for (one, other), record in latest.items()
        ]


def _ties(verdict: bytes | None) -> list[tuple[str, str]]:
    try:
        fields = parse_object(verdict)
    except Refused:
        return []
    sender, text = fields.get("sender"), fields.get("text")
    if not isinstance(text, str) or type(sender) not in (str, int):
        return []
    text = text[:_READ_CHARACTERS]
    # A shortener with no path after it names nobody.
    ties = [LINK + link.owner for link in links(text) if link.path[1:] or not link.shortened]
    ties += [NUMBER + number for number in callback_numbers(text)]
    name = normal_sender(str(sender)[:_NAME_LENGTH]) if ties else ""
    return [(_node(SENDER + name), _node(tie)) for tie in ties[:_MOST_TIES] if name]


def _node(name: str) -> str:
    return name[:_NAME_LENGTH].replace("\0", "")
