import lzma
from contextlib import suppress

import msgspec
import orjson

from siftstream import xml
from siftstream.errors import UserError
from siftstream.runtime import parse_object
from siftstream.xml.engine import archive, history, wellformed
from siftstream.xml.engine.delta import DELTA
from siftstream.xml.engine.document import coded
from siftstream.xml.engine.source import Source, read_source
from siftstream.xml.engine.squeeze import squeeze, unsqueeze
from siftstream.xml.reading import read_versions
from siftstream.xml.records import parse_version
from tests.support.fuzzing import JSON, PACKED, fuzz
from tests.xml import samples
from tests.xml.partition import Partition

PLAIN = b'<a xmlns:n="urn:n" k="1">\n <n:b c=\'2\'>x &amp; y</n:b><!--c--><d><e/><e/></d>z</a>'
DOCUMENTS = [PLAIN, PLAIN, *(samples.ENCODED[name] for name in ("utf-8", "latin-1", "utf-16"))]
MARKUP = [
    *b"< > </ /> <a> </a> <e/> <!-- --> <![CDATA[ ]]> <? ?> <!DOCTYPE [ ] \" ' = & &# &#x".split(),
    *(b" ", b" xmlns=", b' z="3"', b"&maker;", b"<!ENTITY", b"\xef\xbb\xbf"),
]
RECORDS = [
    samples.record("a", "<a>1</a>", collection="c", version=3),
    samples.record(7, samples.ENCODED["utf-16"][:90]),
    {"id": "a", "deleted": True},
]


def accepts(call, *arguments):
    with suppress(UserError):
        call(*arguments)
        return True
    return False


def test_a_version_is_judged_as_lxml_judges_it_and_comes_back_whole():
    def follow(content):
        is_xml = accepts(lambda: wellformed.check(coded(read_source(content)).source.text))
        assert accepts(xml.diff, PLAIN, content) == is_xml
        found = xml.diff(PLAIN, content)
        found.changes()
        assert found.delta().apply(PLAIN) == content
        assert found.delta().inverse().apply(content) == PLAIN

    fuzz(follow, DOCUMENTS, 2000, MARKUP)


def test_features_and_clusters():
    collections = xml.Collection("content", 0.1), xml.Collection("structure", 0.2)

    def put(content):
        for collection in collections:
            collection.put(str(len(content) % 40), content)

    fuzz(put, DOCUMENTS, 1500, MARKUP)
    for collection, options in zip(
        collections, [("content", 0.1), ("structure", 0.2)], strict=True
    ):
        kept = collection.clusters()
        anew = xml.cluster({name: collection.version(name) for name in kept}, *options)
        pairs = set(zip(kept.values(), anew.values(), strict=True))
        assert len(pairs) == len(set(kept.values())) == len(set(anew.values()))


def test_the_coded_form():
    fuzz(xml.decompress, [xml.compress(each) for each in DOCUMENTS], 3000)


def test_a_delta_gives_the_exact_version_or_nothing():
    new = samples.ENCODED["latin-1"]
    squeezed = DELTA.unseal(xml.diff(PLAIN, new).delta().to_bytes())

    def patch(content):
        delta = xml.Delta.from_bytes(DELTA.seal(content))
        with suppress(UserError):
            assert delta.inverse().apply(new) == PLAIN
        assert delta.apply(PLAIN) == new

    fuzz(patch, [squeezed], 1000)
    fuzz(lambda payload: patch(squeeze(payload)), [unsqueeze(squeezed)], 2000, PACKED)


def test_archives():
    versions = [xml.Version("a", each) for each in DOCUMENTS] + [xml.Version("b", None)]
    packed = archive.ARCHIVE.unseal(xml.pack(versions))
    quick = [archive._FILTERS[0] | {"preset": 0, "dict_size": 4096}]

    def unpack(content):
        return list(xml.unpack(archive.ARCHIVE.seal(content)))

    def unpack_payload(payload):
        return unpack(lzma.compress(payload, lzma.FORMAT_RAW, filters=quick))

    fuzz(unpack, [packed], 500)
    payload = lzma.decompress(packed, lzma.FORMAT_RAW, filters=archive._FILTERS)
    fuzz(unpack_payload, [payload], 1000, PACKED)


def filled_partition():
    partition = Partition()
    for number in range(history.WHOLE_EVERY + 1):
        partition.send(samples.record("a", f"<a>{f'<b>{number}</b>' * (number % 20)}</a>"))
    text = samples.ENCODED["latin-1"]
    partition.send(*(samples.record(name, text) for name in "bc"))
    partition.send(samples.record("b", PLAIN), {"id": "gone", "deleted": True})
    return partition


def test_history_records():
    records = [record for _, record in filled_partition().history.values()]
    current = Source(b"<a>" + b"<b>12</b>" * 100 + b"</a>")
    fitting = [each for each in records if accepts(history.rewind, current, [each])]
    fuzz(lambda record: history.rewind(current, [record]), fitting[-12:], 3000, PACKED)


def test_state_records():
    partition = filled_partition()
    intact = dict(partition.state)

    # A place in this list, so that damage also moves values between keys.
    keys = list(intact)

    def restore(content):
        place, value = content[:1], content[1:]
        partition.state = intact | {keys[int.from_bytes(place) % len(keys)]: value}
        partition.restart()

    fuzz(restore, [bytes([n]) + intact[key] for n, key in enumerate(keys)], 800, PACKED)


def test_input_records_and_files(tmp_path):
    lines = [orjson.dumps(record) for record in RECORDS]
    fuzz(lambda value: parse_version(parse_object(value)), lines, 2000, JSON)

    def read(content):
        (path := tmp_path / "versions.jsonl").write_bytes(content)
        return list(read_versions([path]))

    whole = msgspec.json.format(orjson.dumps(RECORDS))
    fuzz(read, [b"\n".join(lines), whole, whole.decode().encode("utf-16")], 600, JSON)
