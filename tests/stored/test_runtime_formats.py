"""What release 0.1.0 leaves in Kafka. Every later release must read these very bytes."""

from types import SimpleNamespace

from siftstream.collections.collection import Collection, Head
from siftstream.collections.tombstones import Stamp, Tombstones
from siftstream.runtime import Forwarded
from siftstream.runtime.packs import unpack

STATE_1 = {
    b'"news"\0ia': b"\0\0\0\0\0\0\xc3P2",
    b'"news"\0ib': b"\0\0\0\0\0\0\xea`3",
    b'"news"\0g3951': b"70000",
    b'"news"\0h': b'{"changes":2,"published_changes":1,"runs":1,"next_cluster_id":5,'
    b'"waiting_since":100}',
    b'"news"\0ma': b"4",
    b'"news"\0p["model",524288]': b"def",
    b'"news"\0p["model",0]': b"abc",
}
PACK_1 = (
    b"\x01\x91\x9b\xa4news\xc4\x01k\xc4\x02{}\x91\x92\xa1h\xc4\x01v\xcd\xc3P\xacdocs.inbound"
    b"\x02\x07\xc3\0\0"
)


def test_state_format_1():
    state, tombstones = dict(STATE_1), Tombstones()
    tombstones.restore(state)
    news = Collection.restore("news", state)
    held = [(item.id, item.payload, item.time) for item in news.items.values()]
    assert held == [("a", b"2", 50), ("b", b"3", 60)]
    assert [tombstones.all_before("news", "c", Stamp(t)) for t in (70_000, 70_001)] == [False, True]
    assert (news.members, news.attachments) == ({"a": 4}, {"model": b"abcdef"})
    assert news.head == Head(2, 1, 1, 5, 100)


def test_work_pack_format_1():
    assert unpack(SimpleNamespace(value=PACK_1, headers=[], offset=9)) == [
        Forwarded("news", b"k", b"{}", [("h", b"v")], 50_000, "docs.inbound", 2, 7, True, 9)
    ]
