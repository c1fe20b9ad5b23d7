import math
import random
from bisect import bisect_left

import pytest
from lxml import etree

from siftstream import xml
from siftstream.errors import UserError
from tests.xml import samples
from tests.xml.catalogues import KEY_FORMS, Shape
from tests.xml.test_deltas import assert_round_trip


def listed(old, new, keys=()):
    """The changes, once it is sure that each path leads to its value by lxml's own XPath."""
    changes = xml.diff(old, new, keys).changes()
    trees = etree.fromstring(old), etree.fromstring(new)
    for op, path, before, after in changes:
        (node,) = trees[op != "delete"].xpath(path)
        if op == "move":
            assert trees[1].xpath(after) == [node]
            assert len(trees[0].xpath(before)) == 1
        elif op == "update":
            assert node == after
    assert_round_trip(old.encode(), new.encode())
    return changes


def of(changes, op):
    return [change for change in changes if change.op == op]


def fewest_moves(old, new):
    ends = []
    for place in (new.index(item) for item in old if item in new):
        ends[(at := bisect_left(ends, place)) : at + 1] = [place]
    return sum(item in new for item in old) - len(ends)


def test_a_sorted_catalogue_gives_one_update():
    products = [
        f'\n <product sku="B-{n}"><name>Thing {n}</name><price>{n % 90}.50</price></product>'
        for n in range(1, 201)
    ]
    shuffled = random.Random(0).sample(products, 200)
    old, new = (f"<catalog>{''.join(each)}</catalog>" for each in (products, shuffled))
    new = new.replace("200</name><price>20.50", "200</name><price>21.00")
    first, *moves = listed(old, new)
    assert first == ("update", "/catalog/product[@sku='B-200']/price/text()", "20.50", "21.00")
    assert [move.op for move in moves] == ["move"] * fewest_moves(products, shuffled)


@pytest.mark.parametrize("count", [200, 3000])
def test_a_new_order_costs_little_more_than_its_information(count):
    chance = random.Random(count)
    items = [
        f'\n <p id="B{n}"><price>{"9" * chance.randrange(40)}</price></p>' for n in range(count)
    ]
    shuffled = chance.sample(items, count)
    revised = [*chance.sample(items[5:], count - 5), items[9], "<p/>", "<p/>"]
    texts = [f"<a>{''.join(each)}</a>" for each in (items, items[::-1], shuffled, revised)]
    collection = xml.Collection()
    sizes = [collection.put("c", text)["delta_bytes"] for text in texts]
    assert sizes[1] < 120
    assert sizes[2] < 120 + 1.5 * math.lgamma(count + 1) / math.log(256)
    assert [collection.version("c", n).decode() for n in range(1, 5)] == texts


@pytest.mark.parametrize("form", KEY_FORMS)
@pytest.mark.parametrize("flaw", ["none", "missing", "duplicate", "ranked"])
def test_only_what_was_done_is_listed(form, flaw):
    for seed in range(250 if (form, flaw) == ("composite", "ranked") else 25):
        chance = random.Random(seed)
        shape = Shape(chance, form)
        items = [shape.item() for _ in range(chance.choice([12, 40, 150]))]
        key = shape.names[0]
        if flaw == "missing" and form != "composite":
            del items[3][key], items[7][key]
        if flaw == "duplicate" and form != "composite":
            items[3][key] = items[7][key]
        updates, deletes, inserts = (chance.randrange(4) for _ in range(3))
        after, prices = shape.revised(items, updates, deletes, inserts, shuffle=seed % 2)
        for side in (items, after) if flaw == "ranked" else ():
            for place, item in enumerate(side, 1):
                item[shape.stock] = str(place)
        changes = listed(*(f"<list>{shape.written(side)}</list>" for side in (items, after)))
        found = [(c.old, c.new) for c in of(changes, "update") if "." in c.old or flaw != "ranked"]
        assert sorted(found) == sorted(prices), seed
        assert (len(of(changes, "delete")), len(of(changes, "insert"))) == (deletes, inserts), seed
        if not updates and flaw != "ranked":
            assert len(of(changes, "move")) == fewest_moves(items, after), seed


@pytest.mark.parametrize("form", ["code", "number", "words", "quotes"])
def test_short_lists_inside_a_list(form):
    for seed in range(40):
        chance = random.Random(seed)
        shape, old, new, prices, replaced = Shape(chance, form), [], [], [], 0
        for number in range(15):
            items = [shape.item() for _ in range(6 if number == 4 else chance.randint(1, 4))]
            swaps = chance.random() < 0.2
            after, changed = shape.revised(items, int(not swaps and number % 2), swaps, swaps, True)
            prices, replaced = prices + changed, replaced + swaps
            for side, listing in (old, items), (new, after):
                side.append(f"<group><t>G{number}</t>{shape.written(listing)}</group>")
        chance.shuffle(new)
        changes = listed(*(f"<all>{''.join(side)}</all>" for side in (old, new)))
        assert sorted((c.old, c.new) for c in of(changes, "update")) == sorted(prices), seed
        assert len(of(changes, "delete")) == len(of(changes, "insert")) == replaced, seed


def test_rows_without_a_key_are_matched_by_likeness():
    for seed in range(40):
        chance = random.Random(seed)
        rows = [[chance.randrange(4) for _ in range(5)] for _ in range(300)]
        after = [list(row) for row in rows]
        for row in chance.sample(after, 3):
            row[chance.randrange(5)] = 9
        if seed % 2:
            chance.shuffle(after)
        row = '<r a="k{}" b="l{}" c="m{}" d="n{}" e="o{}"/>'
        changes = listed(*(f"<t>{''.join(row.format(*r) for r in s)}</t>" for s in (rows, after)))
        assert [c.new[1] for c in changes if c.op != "move" or not seed % 2] == ["9"] * 3, seed


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            "<f><i><guid>a</guid><t>x</t></i><i><guid>b</guid><t>y</t></i></f>",
            "<f><i><guid>c</guid><t>z</t></i><i><guid>d</guid><t>w</t></i></f>",
            [
                *(("delete", f"/f/i[guid='{guid}']") for guid in "ab"),
                *(("insert", f"/f/i[guid='{guid}']") for guid in "cd"),
            ],
        ),
        (
            "<l><t>a</t><t>b</t><t>c</t><t>d</t></l>",
            "<l><t>b</t><t>c</t><t>d</t><t>a</t></l>",
            [("move", "/l/t[4]")],
        ),
        (
            '<s><c id="a"><p id="1" n="x" m="u" v="5"/><p id="2" n="y"/></c><c id="b"/></s>',
            '<s><c id="a"><p id="2" n="y"/></c><c id="b"><p id="1" n="x" m="u" v="6"/></c></s>',
            [("update", "/s/c[@id='b']/p[@id='1']/@v"), ("move", "/s/c[@id='b']/p[@id='1']")],
        ),
        (
            '<l><p><m k="a"/><v>1.0</v></p><p><m k="b"/><v>2.0</v></p></l>',
            '<l><p><m k="a"/><v>2.0</v></p><p><m k="b"/><v>3.0</v></p></l>',
            [("update", f"/l/p[m/@k='{key}']/v/text()") for key in "ab"],
        ),
        (
            '<a id="1"><a id="2"/><a id="3"/></a>',
            '<a id="9"><a id="2"/><a id="3"/></a>',
            [("update", "/a/@id")],
        ),
    ],
)
def test_paths(old, new, expected):
    assert [change[:2] for change in listed(old, new)] == expected


def test_bare_values_that_repeat_are_updated_in_place_or_sorted():
    chance = random.Random(0)
    values = [chance.randrange(50) for _ in range(1000)]
    changed = [
        (value + 25) % 50 if place % 50 == 7 else value for place, value in enumerate(values)
    ]
    old, new, ordered = (
        f"<t>{''.join(f'<v>{value}</v>' for value in side)}</t>"
        for side in (values, changed, sorted(values))
    )
    changes = listed(old, new)
    # Beside an equal value, a delete and an insert explain an update just as well.
    assert (of(changes, "move"), len(of(changes, "update") + of(changes, "insert"))) == ([], 20)
    assert {change.op for change in xml.diff(old, ordered).changes()} == {"move"}


def test_a_given_key_overrules_the_one_found():
    old, new = (
        f'<l><p id="1"><s><n>{a}</n></s></p><p id="2"><s><n>{b}</n></s></p></l>'
        for a, b in ("xy", "yx")
    )
    assert [change.path for change in of(listed(old, new, "p=s/n"), "update")] == [
        "/l/p[s/n='y']/@id",
        "/l/p[s/n='x']/@id",
    ]
    assert [change.op for change in listed(old, new, ["p=@id,s/n"])] == ["delete"] * 2 + [
        "insert"
    ] * 2
    with pytest.raises(UserError, match="product=@sku"):
        xml.diff(old, new, "@id")


@pytest.mark.parametrize(
    ("new", "paths"),
    [
        ('<q:a xmlns:q="urn:1" xmlns:s="urn:2"><s:b q:n="1"/></q:a>', []),
        ('<r:a xmlns:r="urn:1" xmlns:p="urn:2"><p:b r:n="1"/></r:a>', []),
        ('<a xmlns="urn:1"><b xmlns="urn:2" xmlns:z="urn:1" z:n="2"/></a>', ["/a/b/@z:n"]),
        ('<p:a xmlns:p="urn:1" xmlns:r="urn:2"><p:b p:n="1"/></p:a>', ["/p:a/p:b"]),
        (
            '<p:a xmlns:p="urn:2" xmlns:r="urn:1"><r:b p:n="1"/></p:a>',
            ["/p:a/@xmlns:p", "/p:a/@xmlns:r"],
        ),
    ],
)
def test_a_prefix_is_formatting_and_a_namespace_is_not(new, paths):
    old = '<p:a xmlns:p="urn:1" xmlns:r="urn:2"><r:b p:n="1"/></p:a>'
    assert [change.path for change in xml.diff(old, new).changes()] == paths
    assert_round_trip(old.encode(), new.encode())


def test_an_element_cannot_move_away_from_its_prefix():
    moved = '<n:p id="1" v="x"/>'
    with pytest.raises(xml.BadXml, match="prefix n"):
        xml.diff(
            *(f'<a><b xmlns:n="urn:n">{b}</b><c>{c}</c></a>' for b, c in [(moved, ""), ("", moved)])
        )


def test_every_listed_path_can_be_asked_for():
    chance = random.Random(0)
    for _ in range(300):
        element, collection = samples.random_element(chance), xml.Collection()
        collection.put("d", samples.written(element))
        for _ in range(4):
            samples.revise(chance, element)
        for change in (collection.put("d", samples.written(element)) or {}).get("changes", ()):
            assert change["path"] in [row["path"] for row in collection.changes(change["path"])]
