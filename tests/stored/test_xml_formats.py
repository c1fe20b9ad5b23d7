"""XML files and state as release 0.2.0 wrote them. Every later release must read these bytes."""

from pathlib import Path

import msgspec

from siftstream import xml
from tests.stored.inputs import VERSIONS
from tests.xml.partition import Partition
from tests.xml.samples import record

RELEASE = Path(__file__).parent / "0.2.0"

# Like the files, what they were made from never changes.
_ITEMS = [f'<item id="k{n}"><name>Thing {n * n}</name></item>' for n in range(41)]
LISTS = [
    f"<list>{''.join(items)}</list>"
    for items in (_ITEMS, [_ITEMS[17 * n % 41] for n in range(1, 41)], _ITEMS[1:][::-1])
]
SORTED = [
    xml.Version("list", text, "shop", number, 1e9 + number, {"by": "Åsa"}, f"v{number}")
    for number, text in enumerate(LISTS, 1)
]


def test_a_delta_with_moves():
    delta = xml.Delta.from_bytes((RELEASE / "xml.delta").read_bytes())
    assert delta.apply(LISTS[0]).decode() == LISTS[1]
    assert delta.inverse().apply(LISTS[1]).decode() == LISTS[0]


def test_an_archive_with_times_metadata_and_version_ids():
    assert list(xml.unpack((RELEASE / "xml.archive").read_bytes())) == SORTED


def test_state_and_history():
    kept = Partition()
    kept.state, kept.history = msgspec.msgpack.decode((RELEASE / "xml-state.msgpack").read_bytes())
    kept.restart()
    for number, version in enumerate(VERSIONS[:-1], 1):
        assert kept.version("default", "a", number) == version.decode()
    assert [kept.version("shop", "list", number) for number in (1, 2, 3)] == LISTS
    assert kept.version("shop", "copy", 1) == LISTS[2]
    member = kept.keeper.collections["shop"].member("list")
    assert (member["time"], member["metadata"]) == (1e9 + 3, {"by": "Åsa"})
    kept.offset = kept.written = 1000
    assert kept.send(record("list", LISTS[0], collection="shop", version_id="v1")) == []
    (event,) = kept.send(record("list", LISTS[0], collection="shop"))
    assert (event["version"], event["inserts"]) == (4, 1)
