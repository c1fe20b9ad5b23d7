"""The lanes of this program."""

from typing import Any

from siftstream.docs.lane import LANE as DOCS
from siftstream.errors import UserError
from siftstream.graph.lane import LANE as GRAPH
from siftstream.rules.lane import LANE as RULES
from siftstream.runtime.lane import Lane
from siftstream.sms.lane import LANE as SMS
from siftstream.xml.lane import LANE as XML

_ALL: list[Lane[Any]] = [SMS, XML, DOCS, GRAPH, RULES]
LANES = {lane.name: lane for lane in _ALL}
# Each input topic, with the lane that reads it.
INPUTS = {topic: lane for lane in _ALL for topic in lane.inputs}


def chosen_lanes(names: str) -> list[Lane[Any]]:
    chosen = [name.strip().lower() for name in names.split(",") if name.strip()]
    for name in chosen:
        if name not in LANES:
            raise UserError(f"there is no lane named {name!r}; choose from {', '.join(LANES)}")
    return [LANES[name] for name in dict.fromkeys(chosen or LANES)]
