import orjson
import pytest

from siftstream import xml
from siftstream.errors import UserError
from siftstream.xml.engine import events
from siftstream.xml.engine.history import WHOLE_EVERY


def shop(**prices):
    products = (f'<n:p sku="{sku}"><price cur="EUR">{p}</price></n:p>' for sku, p in prices.items())
    return f'<shop xmlns:n="urn:n">{"".join(products)}</shop>'


def test_a_paths_values_in_all_versions():
    shops = xml.Collection()
    for price in range(WHOLE_EVERY + 3):
        prices = {"a": 1, "b": price} if price % 2 else {"b": price, "a": 1}
        shops.put("s", shop(**prices), time=price, metadata={"by": price})
    shops.put("s", shop(a=1))
    *rows, last = shops.values("s", "/shop/n:p[@sku='b']/price/text()")
    assert rows == [
        {"version": n + 1, "time": n, "metadata": {"by": n}, "values": [str(n)]}
        for n in range(WHOLE_EVERY + 3)
    ]
    assert last["values"] == []
    assert shops.values("s", "price")[1]["values"] == ["1", "1"]
    assert shops.values("s", "/*/p[2]/@sku")[0]["values"] == ["a"]
    with pytest.raises(UserError, match="cannot read the path"):
        shops.values("s", "count(//p)")


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("", ["6", "5", "4"]),
        ("//price", ["6", "5", "4"]),
        ("p[@sku='b']", ["6", "5"]),
        ('/shop/p[@sku="a"]/price/text()', ["4"]),
        ("price/@cur", []),
        ("/price", []),
    ],
)
def test_recent_changes_at_a_path(path, expected):
    shops = xml.Collection()
    for name, content in ("x", shop(a=1, b=2)), ("y", shop(b=3)), ("gone", shop(b=0)):
        shops.put(name, content)
    for name, content in ("x", shop(a=4, b=2)), ("y", shop(b=5)), ("gone", shop(b=9)):
        shops.put(name, content)
    shops.put("x", shop(a=4, b=6))
    shops.delete("gone")
    assert [row["new"] for row in shops.changes(path)] == expected


def test_an_event_has_the_changes_that_fit():
    shops = xml.Collection()
    assert shops.put("s", shop(a=1, b="24.50"))["changes"] == []
    assert shops.put("s", shop(a=1, b="21.00"))["changes"] == [
        {"op": "update", "path": "/shop/n:p[@sku='b']/price/text()", "old": "24.50", "new": "21.00"}
    ]
    for fill in "xy":
        event = shops.put("s", shop(**{f"k{n}": fill * 100 for n in range(1000)}))
    assert len(event["changes"]) + event["omitted"] == event["updates"] == 1000
    assert 0.99 < len(orjson.dumps(event["changes"])) / events.MOST_CHANGE_BYTES <= 1


def test_a_long_text_shows_the_words_that_changed():
    texts, words = xml.Collection(), [f"w{n}" for n in range(2000)]
    texts.put("t", f"<t>{' '.join(words)}</t>")
    words[900:902], words[-1] = ["one"], "last word"
    (change,) = texts.put("t", f"<t>{' '.join(words)}</t>")["changes"]
    assert (change["cut"], len(change["new"])) == (True, events.LONGEST_VALUE)
    assert [tuple(run.values()) for run in change["words"]] == [
        ("w896 w897 w898 w899", "w900 w901", "one", "w902 w903 w904 w905"),
        ("w1995 w1996 w1997 w1998", "w1999", "last word", ""),
    ]


def test_nearest_tells_duplicates_from_documents_of_one_kind():
    def invoice(number, total=0):
        lines = "".join(f"<line>{number}-{n}</line>" for n in range(8))
        return f"<invoice>{lines}<total>{total}</total></invoice>"

    invoices = xml.Collection()
    invoices.put("copy", invoice(7))
    invoices.put("indented", invoice(7).replace("<line", "\n<line"))
    invoices.put("corrected", invoice(7, total=1))
    for number in range(500):
        invoices.put(str(number), invoice(number))
    rows = invoices.nearest("7", 4)
    assert [row["id"] for row in rows[:3]] == ["copy", "indented", "corrected"]
    assert [row["identical"] for row in rows] == [True, False, False, False]
    assert {row["distance"] for row in rows} == {0}
    distances = [row["content_distance"] for row in rows]
    assert 0 == distances[0] == distances[1] < distances[2] < distances[3]


def test_results_are_short_to_show_and_turn_into_frames():
    shops, large = xml.Collection(), shop(**{f"k{n}": n for n in range(500)})
    shops.put("s", large, metadata={"by": "Ana"})
    found = xml.diff(large, large.replace(">7<", ">8<"))
    assert max(len(repr(it)) for it in (shops, found, found.delta(), xml.Version("s", large))) < 80
    assert found.to_frame()["new"].to_list() == ["8"]
    assert shops.to_frame()["by"].to_list() == ["Ana"]
