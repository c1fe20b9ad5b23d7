"""Sample traffic for the demo: made-up delivery reports, with gaps, that follow a few rules."""

import itertools
import random
from collections.abc import Iterator
from typing import Any

import orjson

from siftstream.kafka.topics import Topic
from siftstream.rules.topics import RULES_RECORDS

_FIRST_SECOND, _A_SECOND = 1500, 30
# Ids come round again, so a long demo holds no more rows than this.
_ROWS = 5000


def traffic(seed: int) -> Iterator[list[tuple[Topic, bytes | None, bytes | None]]]:
    generator, ids = random.Random(seed), itertools.cycle(range(1, _ROWS + 1))
    for count in itertools.chain([_FIRST_SECOND], itertools.repeat(_A_SECOND)):
        yield [
            (RULES_RECORDS, b"%d" % row_id, orjson.dumps({"id": row_id} | _report(generator)))
            for row_id in itertools.islice(ids, count)
        ]


def _report(generator: random.Random) -> dict[str, Any]:
    route = generator.choice(["direct", "direct", "hub", "wholesale"])
    network = generator.choice(["Alder", "Birch", "Cedar", "Damson"])
    sender = generator.choice(["registered", "registered", "unregistered"])
    encoding = generator.choice(["GSM-7", "GSM-7", "UCS-2"])
    parts, queue = generator.choice([1, 1, 1, 2, 3, 4]), generator.randrange(1200)
    roaming = generator.random() < 0.2
    if sender == "unregistered" and network == "Cedar":
        outcome = "rejected"
    elif route == "wholesale" and encoding == "UCS-2" and parts > 1:
        outcome = "garbled"
    elif queue > 900 and route != "direct":
        outcome = "expired"
    else:
        outcome = "delivered"
    if generator.random() < 0.03:
        outcome = generator.choice(["delivered", "expired", "rejected"])
    attributes = {
        "route": route,
        "network": network,
        "sender": sender,
        "encoding": encoding,
        "parts": parts,
        "seconds queued": queue,
        "roaming": roaming,
    }
    known = {name: value for name, value in attributes.items() if generator.random() > 0.06}
    return {"attributes": known, "decision": outcome}
