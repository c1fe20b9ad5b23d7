import json
import signal
import zlib

from siftstream.xml.engine.history import WHOLE_EVERY
from siftstream.xml.library import RECENT_VERSIONS
from siftstream.xml.recent import START
from tests.support.deployment import eventually, json_lines, siftstream
from tests.xml.samples import ENCODED, named, record

ODD_ID = "owner/repo:a b?&é.xml"


def get(worker, route, **query):
    return worker.http.get(f"/v1/xml/{route}", params=query)


def answer(worker, route, **query):
    """A collection may be on its way to another worker."""
    return eventually(lambda: (r := get(worker, route, **query)).status_code != 503 and r)


def catalogue(*prices):
    products = (f'<p no="{n}" sku="B-{n}"><price>{p}</price></p>' for n, p in enumerate(prices))
    return f"<c>{''.join(products)}</c>"


def follow_a_catalogue(deployment, worker, file):
    def shop(route, **query):
        return answer(worker, route, collection="shop", **query).json()

    settings = worker.http.post("/v1/xml/settings?collection=shop", json={"keys": "p=@no"})
    assert settings.json()["settings"]["keys"] == "p=@no"
    assert worker.http.post("/v1/xml/settings", json={"keys": "@no"}).status_code == 400
    prices = [(1, 2, 3), (4, 5, 6), (1, 2, 3)] + [(1, 2, n) for n in range(4, RECENT_VERSIONS + 9)]
    rows = [record(n % 2, catalogue(*each), by="Ana") for each in prices for n in range(2)]
    file.write_text("\n".join(map(json.dumps, rows)))
    for _ in range(2):
        deployment.run("send", "xml.versions", file, "--collection", "shop")
    file.unlink()
    deployment.send("xml.versions", [record(name, "<c/>", collection="shop") for name in "01"])
    for name in "01":
        assert eventually(lambda name=name: shop("text", id=name).get("xml") == "<c/>")
        assert shop("text", id=name)["version"] == len(prices) + 1

    pages = [shop("diff", id="0", new=2, limit=2, offset=offset) for offset in (0, 2)]
    assert [(page["total"], page["metadata"]) for page in pages] == [(3, {"by": "Ana"})] * 2
    assert [change["path"] for page in pages for change in page["changes"]] == [
        f"/c/p[@no='{n}']/price/text()" for n in range(3)
    ]
    found, page = [], {"next": START}
    while page["next"]:
        page = shop("changes", path="p[@sku='B-2']/price", limit=150, cursor=page["next"])
        found += [(row["id"], row["new"]) for row in page["changes"]]
    for name in "01":
        assert [new for each, new in found if each == name] == [str(p[2]) for p in prices[:0:-1]]
    first = shop("changes", limit=2)
    second = shop("changes", limit=2, cursor=first["next"])
    assert first["changes"] + second["changes"] == shop("changes", limit=4)["changes"]

    again = [{"id": "0", "deleted": True}, record("0", "<again/>")]
    deployment.send("xml.versions", [each | {"collection": "shop"} for each in again])
    assert eventually(lambda: shop("text", id="0").get("xml") == "<again/>")
    assert shop("history", id="0")[0]["generation"] != pages[0]["generation"]


def test_versions_survive_a_crash_and_any_worker_answers(deployment, tmp_path):
    first = deployment.start("--lanes", "xml")
    counted = [f'<count n="{n}"><unit>kg</unit></count>' for n in range(WHOLE_EVERY + 6)]
    large = "<t>" + "".join(f'<r n="{n}">é "{n * n}"</r>\n' for n in range(470_000)) + "</t>"
    assert 16_000_000 < len(large.encode()) <= 16 * 2**20
    menus = [ENCODED[name] for name in ("utf-16", "latin-1", "utf-8 with a mark")]
    deployment.send(
        "xml.versions",
        [
            *(record(ODD_ID, content) for content in [*counted[:40], counted[39], "<a>\n<b></a>"]),
            *(record("menu", content, collection="menus") for content in menus),
            record("left", named("a", "b")),
            record("right 1", named("x", "y")),
            record("right 2", named("x", "y", "z")),
            record("link", named("a", "b", "x", "y"), time="1970-01-02", by="Ana"),
            record("large", large, collection="large"),
            {"id": "no content"},
        ],
    )
    events = deployment.read_json("xml.changes", at_least=48)
    assert [e["version"] for e in events if e["id"] == ODD_ID] == list(range(1, 41))
    assert [e for e in events if e["id"] == "link"] == [
        {"collection": "default", "id": "link", "version": 1, "cluster": 3}
        | {"previous_cluster": None, "merges": [2], "splits": [], "bytes": 19, "delta_bytes": 0}
        | {"inserts": 1, "deletes": 0, "updates": 0, "moves": 0, "size": 4}
        | {"changes": [], "omitted": 0, "time": 86400, "metadata": {"by": "Ana"}}
    ]
    letters = {letter["cause"]: letter for letter in deployment.dead_letters(at_least=2)}
    assert letters.keys() == {"ill_formed", "missing_field"}
    assert "line 2, column 8" in letters["ill_formed"]["detail"]
    assert eventually(lambda: first.metric("siftstream_xml_versions_total", outcome="repeat")) == 1

    first.stop(signal.SIGKILL)
    workers = [deployment.start("--lanes", "xml", ready=False) for _ in range(2)]
    later = [record(ODD_ID, content) for content in counted[40:]]
    deployment.send("xml.versions", [*later, {"id": "link", "deleted": True}])
    events = deployment.read_json("xml.changes", at_least=48 + len(later) + 1)
    assert [e["version"] for e in events if e["id"] == ODD_ID] == list(range(1, len(counted) + 1))
    assert [(e["previous_cluster"], e["splits"]) for e in events if e.get("deleted")] == [
        (3, [{"cluster": 4, "documents": 1}])
    ]

    for worker in workers:
        worker.wait_until_ready()
        clusters = answer(worker, "clusters").json()
        assert [(c["cluster"], c["size"], c["root"]) for c in clusters] == [
            (3, 2, "x"), (1, 1, "count"), (4, 1, "a"),
        ]  # fmt: skip
        for n, content in enumerate(menus, 1):
            found = answer(worker, "version", collection="menus", id="menu", version=n)
            assert found.content == content
    for n, content in enumerate(counted, 1):
        assert answer(workers[n % 2], "version", id=ODD_ID, version=n).text == content
    worker = workers[0]
    assert zlib.crc32(answer(worker, "version", collection="large", id="large").content) == (
        zlib.crc32(large.encode())
    )
    for query in {"id": "link"}, {"id": "left", "version": 2}, {"id": "left", "collection": "x"}:
        assert answer(worker, "version", **query).status_code == 404

    def ask(*arguments):
        return siftstream("xml", *arguments, "--url", worker.url).stdout

    assert [row["collection"] for row in json_lines(ask("collections"))] == [
        "default",
        "large",
        "menus",
    ]
    assert [row["cluster"] for row in json_lines(ask("clusters"))] == [3, 1, 4]
    assert [row["id"] for row in json_lines(ask("members", 3))] == ["right 1", "right 2"]
    history = json_lines(ask("history", ODD_ID, "--limit", 2, "--before", 34))
    assert [(row["version"], row["updates"]) for row in history] == [(33, 1), (32, 1)]
    assert ask("show", ODD_ID, 3) == counted[2]
    assert json_lines(ask("changes", ODD_ID, 2, 66)) == [
        {"op": "update", "path": "/count/@n", "old": "1", "new": "65"}
    ]
    assert json_lines(ask("nearest", "right 1", "--limit", 1))[0]["id"] == "right 2"

    assert [row["values"] for row in json_lines(ask("values", ODD_ID, "/count/@n"))] == [
        [str(n)] for n in reversed(range(len(counted)))
    ]
    assert [row["new"] for row in json_lines(ask("recent", "@n", "--limit", 2))] == ["69", "68"]
    assert [row["id"] for row in json_lines(ask("members", "--search", "GHT"))] == [
        "right 1",
        "right 2",
    ]
    assert get(worker, "cluster", cluster=4).json()["sample"] == ["left"]
    assert get(worker, "cluster", cluster=99).status_code == 404
    assert get(worker, "values", id="left", path="a[").status_code == 400
    download = get(worker, "version", id=ODD_ID, version=2).headers["Content-Disposition"]
    assert download.endswith("owner_repo_a_b_%C3%A9-v2.xml")
    follow_a_catalogue(deployment, worker, tmp_path / "history.jsonl")

    (tmp_path / "sent.xml").write_bytes(menus[0])
    deployment.run("send", "xml.versions", tmp_path)
    assert eventually(lambda: get(worker, "version", id="sent.xml").content == menus[0])

    refused = worker.http.post("/v1/xml/records", json=record("posted", "<a>"))
    assert (refused.status_code, "line 1" in refused.json()["detail"]) == (400, True)
    assert worker.http.post("/v1/xml/records", json=[record("posted", "<a/>")]).status_code == 202
    assert eventually(lambda: get(worker, "text", id="posted").json().get("xml")) == "<a/>"
