"""`xml.versions` in, `xml.changes` out. The first stage only brings each collection together."""

from functools import partial

from siftstream.collections.routing import CollectionTopology, Router, checking
from siftstream.kafka.topics import DOCUMENT_BYTES, MIB
from siftstream.runtime import (
    Followed,
    Latest,
    Stage,
)
from siftstream.xml import metrics
from siftstream.xml.collection_settings import defaults
from siftstream.xml.engine.collection import Collection
from siftstream.xml.engine.given_keys import key_table
from siftstream.xml.engine.grouping import cluster
from siftstream.xml.engine.words import changed_words
from siftstream.xml.keeper import Keeper
from siftstream.xml.records import parse_version, skim
from siftstream.xml.settings import Settings
from siftstream.xml.topics import COLLECTIONS, HISTORY, STATE, WORK, XML_CHANGES, XML_VERSIONS

_FETCH_BYTES = 4 * MIB
_PROBE = b'{"id": "probe", "xml": "<probe/>"}'


def build(settings: Settings) -> CollectionTopology:
    keepers: set[Keeper] = set()
    listings = Latest()

    def total(field: str) -> int:
        trackers = (each for held in list(keepers) for each in list(held.collections.values()))
        return sum(tracker.summary()[field] for tracker in trackers)

    metrics.DOCUMENTS.set_function(lambda: total("documents"))
    metrics.CLUSTERS.set_function(lambda: total("clusters"))
    return CollectionTopology(
        name="xml",
        stages=[
            Stage(
                XML_VERSIONS,
                partial(Router, WORK, checking(parse_version), skim),
                _PROBE,
                max_record_bytes=DOCUMENT_BYTES,
                fetch_bytes=_FETCH_BYTES,
            ),
            Stage(
                WORK,
                partial(Keeper, settings, keepers),
                _PROBE,
                state=STATE,
                fetch_bytes=_FETCH_BYTES,
            ),
        ],
        outputs=[XML_CHANGES, HISTORY],
        followed=[Followed(COLLECTIONS, listings.apply)],
        warm_up=warm_up,
        input=XML_VERSIONS,
        work=WORK,
        listings=listings,
        defaults=defaults(settings),
    )


def warm_up() -> None:
    """Load the kernels that one record does not reach: such as of a split or of an old version."""
    collection = Collection()
    for name, xml in ("a", "<a/>"), ("b", "<b/>"), ("link", "<a><b/></a>"), ("link", "<c/>"):
        collection.put(name, xml)
    collection.diff("link", 1, 2).changes()
    collection.nearest("a")
    changed_words("a b", "a c")
    key_table("a=@b")
    cluster(["<a/>"])
