"""Turns the sampled spam into the edges of the `rings` collection."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from siftstream.graph.engine.kinds import LINK, NUMBER, SAMPLED, SENDER
from siftstream.runtime import Record
from siftstream.verdicts.indicators import Contacts, contacts_by_text, normal_sender
from siftstream.verdicts.masking import find_shown
from siftstream.verdicts.sample import Sampled
from siftstream.verdicts.sampling import Allowance

_BURST_SECONDS = 20
_READ_CHARACTERS = 2000
_MOST_TIES = 8
_NAME_LENGTH = 200


class SpamEdges:
    """Reads `per_second` messages a second on average, and an even sample of any more."""

    def __init__(self, per_second: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._allowance, self._clock = Allowance(per_second * _BURST_SECONDS, per_second), clock

    def __call__(
        self, sample: Sequence[tuple[Record, Sampled]]
    ) -> list[tuple[Record, dict[str, Any]]]:
        spam = [(record, message) for record, message in sample if message.spam]
        count, edges = self._allowance.take(len(spam), self._clock()), {}
        chosen = [spam[place * len(spam) // count] for place in range(count)]
        texts = [message.text[:_READ_CHARACTERS] for _, message in chosen]
        found = contacts_by_text(texts, find_shown(texts))
        for (record, message), contacts in zip(chosen, found, strict=True):
            mark = {SAMPLED: True} if message.weight > 1 or count < len(spam) else {}
            for one, other in _ties(message, contacts):
                edges[one, other] = record, {"source": one, "target": other} | mark
        return list(edges.values())


def _ties(message: Sampled, contacts: Contacts) -> list[tuple[str, str]]:
    # A shortener with no path after it names nobody.
    ties = [LINK + link.owner for link in contacts.links if link.path[1:] or not link.shortened]
    ties += [NUMBER + normal_sender(number, message.region) for number in contacts.numbers]
    name = normal_sender(message.sender[:_NAME_LENGTH], message.region) if ties else ""
    return [(_node(SENDER + name), _node(tie)) for tie in ties[:_MOST_TIES] if name]


def _node(name: str) -> str:
    return name[:_NAME_LENGTH].replace("\0", "")
