from types import SimpleNamespace

from siftstream.kafka.topics import state_topic, work_topic
from siftstream.runtime import Forwarded, Processor, Stage
from siftstream.runtime.feed import Feed, Position
from siftstream.runtime.packs import Bundle, bundles, packs_by_partition, singles, unpack

STAGE = Stage(work_topic("parity"), Processor, b"", state=state_topic("parity"))
RECORDS = [Forwarded("c", b"k", b"%d" % n, [("h", None)], n, "in", 3, n) for n in range(9000)]


def on_the_work_topic(records):
    [packs] = packs_by_partition(records, SimpleNamespace(partition_of=len)).values()
    return [
        SimpleNamespace(value=value, headers=headers, offset=offset)
        for offset, (_, value, headers) in enumerate(packs)
    ]


def feed_from(start, packs):
    def take():
        reader.position, reader.buffered = len(packs), False
        return SimpleNamespace(records=lambda: packs[start.offset :])

    reader = SimpleNamespace(position=start.offset, buffered=True, take=take)
    return Feed(STAGE, reader, start)


def origins(records):
    return [(record.origin_offset, record.value, record.headers) for record in records]


def test_a_reader_that_knows_no_bundles_finds_every_record():
    packs = on_the_work_topic(bundles(RECORDS, [[None] * len(RECORDS)]))
    assert len(packs) > 2 and {type(each) for pack in packs for each in unpack(pack)} == {Bundle}
    for pack in packs:
        pack.headers = []
    assert origins(each for pack in packs for each in unpack(pack)) == origins(RECORDS)


def test_a_feed_resumes_inside_a_bundle():
    packs = on_the_work_topic(bundles(RECORDS, [[None] * len(RECORDS)]))
    feed = feed_from(Position(0), packs)
    crashed, _ = feed.take()
    feed.put_back(len(feed.unbundle(len(crashed))), None)
    handled, _ = feed.take()
    assert feed.position.place
    resumed = feed_from(feed.position, packs)
    while resumed.has_more:
        handled += resumed.take()[0]
    assert origins(singles(handled)) == origins(RECORDS)
