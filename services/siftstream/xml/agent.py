"""`xml.versions` in, `xml.changes` out. The first stage only brings each collection together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from siftstream.metrics import xml as metrics
from siftstream.stream import (
    Followed,
    Lane,
    Latest,
    Output,
    Processor,
    Record,
    Refused,
    Stage,
    parse_object,
)
from siftstream.topics import DOCUMENT_BYTES, XML_CHANGES, XML_VERSIONS
from siftstream.xml.engine.collection import Collection
from siftstream.xml.keeper import Keeper
from siftstream.xml.records import parse_version
from siftstream.xml.settings import Settings
from siftstream.xml.topics import COLLECTIONS, HISTORY, STATE, WORK

_PROBE = b'{"id": "probe", "xml": "<probe/>"}'


@dataclass(frozen=True, kw_only=True)
class XmlLane(Lane):
    # Of every collection in the deployment, as JSON.
    summaries: Latest


class Router(Processor):
    def process(self, records: Sequence[Record], out: Output) -> None:
        for record in records:
            try:
                out.forward(WORK, parse_version(parse_object(record.value)).collection, record)
            except Refused as refusal:
                out.reject(record, refusal)


def build(settings: Settings) -> XmlLane:
    keepers: set[Keeper] = set()
    summaries = Latest()

    def keeper() -> Keeper:
        warm_up()
        return Keeper(settings, keepers)

    def total(field: str) -> int:
        trackers = (each for held in list(keepers) for each in list(held.collections.values()))
        return sum(tracker.summary()[field] for tracker in trackers)

    metrics.DOCUMENTS.set_function(lambda: total("documents"))
    metrics.CLUSTERS.set_function(lambda: total("clusters"))
    return XmlLane(
        name="xml",
        stages=[
            Stage(XML_VERSIONS, Router, _PROBE, max_record_bytes=DOCUMENT_BYTES),
            Stage(WORK, keeper, _PROBE, state=STATE),
        ],
        outputs=[XML_CHANGES, HISTORY],
        followed=[Followed(COLLECTIONS, summaries.apply)],
        summaries=summaries,
    )


@cache
def warm_up() -> None:
    """Load the kernels that one record does not reach: of a split, an old version and a diff."""
    collection = Collection()
    for name, xml in ("a", "<a/>"), ("b", "<b/>"), ("link", "<a><b/></a>"), ("link", "<c/>"):
        collection.put(name, xml)
    collection.diff("link", 1, 2).changes()
