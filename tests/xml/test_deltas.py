import random
from itertools import product

import pytest

from siftstream import xml
from siftstream.errors import UserError
from siftstream.xml.engine.archive import ARCHIVE
from tests.xml import samples


def assert_round_trip(old, new):
    delta = xml.Delta.from_bytes(xml.diff(old, new).delta().to_bytes())
    assert delta.apply(old) == new
    assert delta.inverse().apply(new) == old


def test_patch_and_reverse_patch_are_byte_exact():
    chance = random.Random(0)
    for _ in range(600):
        element = samples.random_element(chance)
        old = samples.written(element).encode()
        for _ in range(chance.choice([1, 1, 3, 20])):
            samples.revise(chance, element)
        new = samples.written(element).encode()
        assert_round_trip(old, new)
        there = xml.diff(old, new)
        operations = [change.op for change in there.changes()]
        assert there.tally[:3] == tuple(map(operations.count, ["insert", "delete", "update"]))
        assert there.tally.moves == operations.count("move")
        if not operations:
            assert len(set(xml.cluster({"a": old, "b": new}, "content", 1e-6).values())) == 1


def test_deltas_cross_encodings():
    for old, new in product(samples.ENCODED.values(), repeat=2):
        assert_round_trip(old, new)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            "<a><b>1</b><b>2</b></a>",
            "<a><b>1</b><b>3</b></a>",
            [("update", "/a/b[2]/text()", "2", "3")],
        ),
        (
            '<a xmlns="urn:x" xmlns:p="urn:p"><b p:n="1" m="0"/></a>',
            '<a xmlns="urn:y" xmlns:p="urn:p"><b k="" p:n="2"/></a>',
            [
                ("update", "/a/@xmlns", "urn:x", "urn:y"),
                ("insert", "/a/b/@k", None, ""),
                ("update", "/a/b/@p:n", "1", "2"),
                ("delete", "/a/b/@m", "0", None),
            ],
        ),
        (
            "<l>\n <i><k>a</k><v>1</v></i>\n <i><k>c</k><v>3</v></i>\n</l>",
            "<l><i><k>a</k><v>1</v></i>\n <i><k>b</k><v>2</v></i>\n <i><k>c</k><v>4</v></i></l>",
            [
                ("insert", "/l/i[k='b']", None, "<i><k>b</k><v>2</v></i>"),
                ("update", "/l/i[k='c']/v/text()", "3", "4"),
            ],
        ),
        (
            "<?go a?><p>Hi <b>you</b> there<!--x--></p>",
            "<?go b?><p>Hi <b>you</b> <![CDATA[all]]></p>",
            [
                ("update", "/processing-instruction()", "<?go a?>", "<?go b?>"),
                ("update", "/p/text()[2]", " there", " <![CDATA[all]]>"),
                ("delete", "/p/comment()", "<!--x-->", None),
            ],
        ),
        ("<a/>", "<a>x</a>", [("insert", "/a/text()", None, "x")]),
        ('<a x="1" y="2"><b></b>c\nd</a>', "<a  y='2' x='1'>\r\n\t<b/>c\r\nd</a>\n", []),
    ],
)
def test_people_can_read_a_diff(old, new, expected):
    assert xml.diff(old, new).changes() == expected


def test_a_long_list_gives_only_what_changed():
    rows = [f'<row id="{n}"><state>open</state></row>' for n in range(20_000)]
    changed = [row.replace("open", "shut") if n % 100 == 1 else row for n, row in enumerate(rows)]
    del changed[::1000]
    found = xml.diff(f"<t>{''.join(rows)}</t>", f"<t>{''.join(changed)}</t>")
    assert found.tally == (0, 20, 200, 20 * 4 + 200, 0)


def test_a_delta_fits_one_document_only():
    delta = xml.diff("<a>1</a>", "<a>2</a>").delta()
    with pytest.raises(UserError, match="another document"):
        delta.apply("<a>3</a>")
    with pytest.raises(UserError, match="already"):
        delta.apply("<a>2</a>")
    with pytest.raises(UserError, match="damaged"):
        xml.Delta.from_bytes(delta.to_bytes()[:-1])


def test_every_version_comes_back_past_whole_copies_and_deletions():
    chance, collection = random.Random(1), xml.Collection()
    shared = [samples.random_element(chance) for _ in range(12)]
    elements = {f"d{n}": ["root", {}, [*shared, f"{n}"], ""] for n in range(8)}
    kept = {name: [] for name in elements}
    for step in range(1200):
        name = chance.choice(list(elements))
        if step % 150 == 149 and name != "d0" and kept[name]:
            collection.delete(name)
            kept[name] = []
            continue
        samples.revise(chance, elements[name])
        content = samples.written(elements[name]).encode(chance.choice(["utf-8"] * 5 + ["utf-16"]))
        if collection.put(name, content):
            kept[name].append(content)
        assert kept[name][-1] == content
    assert len(kept["d0"]) > 128
    for name, versions in kept.items():
        assert [collection.version(name, n + 1) for n in range(len(versions))] == versions


def test_a_listing_of_several_megabytes_keeps_each_value_with_its_path():
    values = [f"é{n}" for n in range(100_000)]
    old, new = (f"<r>{''.join(f'<a>{side}{v}</a>' for v in values)}</r>" for side in "xy")
    assert xml.diff(old, new).changes() == [
        ("update", f"/r/a[{n}]/text()", f"x{value}", f"y{value}")
        for n, value in enumerate(values, 1)
    ]


def test_an_archive_gives_back_every_record_in_order():
    versions = [
        xml.Version("a", "<a>1</a>", version=4),
        *(
            xml.Version("b", samples.ENCODED[name], "menus", n)
            for n, name in enumerate(["utf-16", "latin-1"])
        ),
        xml.Version("a", "<a>1</a>", version=9),
        xml.Version("c", "<c/>", version=1, time=7.5, metadata={"by": ["Ana"]}, version_id="f3"),
        xml.Version("a", None),
        xml.Version("a", "<b/>"),
    ]
    assert list(xml.unpack(xml.pack(versions))) == [
        *versions[:-1],
        versions[-1]._replace(version=1),
    ]
    with pytest.raises(UserError, match="damaged"):
        list(xml.unpack(ARCHIVE.seal(ARCHIVE.unseal(xml.pack(versions))[:-9])))
