import signal
import zlib

from siftstream.xml.engine.history import WHOLE_EVERY
from tests.support.deployment import eventually, json_lines, siftstream
from tests.xml.samples import ENCODED, named, record

ODD_ID = "owner/repo:a b?&é.xml"


def get(worker, route, **query):
    return worker.http.get(f"/v1/xml/{route}", params=query)


def answer(worker, route, **query):
    """A collection may be on its way to another worker."""
    return eventually(lambda: (r := get(worker, route, **query)).status_code != 503 and r)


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
            record("link", named("a", "b", "x", "y")),
            record("large", large, collection="large"),
            {"id": "no content"},
        ],
    )
    events = deployment.read_json("xml.changes", at_least=48)
    assert [e["version"] for e in events if e["id"] == ODD_ID] == list(range(1, 41))
    assert [e for e in events if e["id"] == "link"] == [
        {"collection": "default", "id": "link", "version": 1, "cluster": 3}
        | {"previous_cluster": None, "merges": [2], "splits": [], "bytes": 19, "delta_bytes": 0}
        | {"inserts": 1, "deletes": 0, "updates": 0, "size": 4}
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

    (tmp_path / "sent.xml").write_bytes(menus[0])
    deployment.run("send", "xml.versions", tmp_path)
    assert eventually(lambda: get(worker, "version", id="sent.xml").content == menus[0])

    refused = worker.http.post("/v1/xml/records", json=record("posted", "<a>"))
    assert (refused.status_code, "line 1" in refused.json()["detail"]) == (400, True)
    assert worker.http.post("/v1/xml/records", json=[record("posted", "<a/>")]).status_code == 202
    assert eventually(lambda: get(worker, "text", id="posted").json().get("xml")) == "<a/>"
