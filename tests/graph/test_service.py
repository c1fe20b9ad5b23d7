import io
import itertools

import networkx
from lxml import etree

from tests.support.deployment import eventually, json_lines, siftstream

HOSTILE = '<script>alert("x")</script>'


def clique(prefix, **fields):
    pairs = itertools.combinations(range(6), 2)
    return [{"source": f"{prefix}{i}", "target": f"{prefix}{j}"} | fields for i, j in pairs]


def run_when(worker, items, collection="default"):
    where = {"collection": collection}
    eventually(
        lambda: worker.http.get("/v1/graph/status", params=where).json().get("items") == items
    )
    before = worker.http.get("/v1/graph/status", params=where).json()["run"]
    worker.http.post("/v1/graph/run", params=where)
    eventually(lambda: not worker.http.get("/v1/graph/status", params=where).json()["running"], 240)
    status = worker.http.get("/v1/graph/status", params=where).json()
    assert status["error"] is None and status["run"] > before

    def latest():
        summary = worker.http.get("/v1/graph/result", params=where).json()
        return summary.get("run", 0) >= status["run"] and summary

    return eventually(latest)


def clusters_on_topic(deployment):
    rows = deployment.read_json("graph.assignments")
    latest = {row["node"]: row["cluster"] for row in rows if row["collection"] == "default"}
    return {node: cluster for node, cluster in latest.items() if cluster is not None}


def test_edges_become_clusters_that_keep_their_ids(deployment, tmp_path):
    worker = deployment.start("--lanes", "graph")
    edges = [*clique("a"), *clique("b"), {"source": "a0", "target": "b0"}]
    file = tmp_path / "edges.csv"
    file.write_text("Source,Target\n" + "".join("{source},{target}\n".format_map(e) for e in edges))
    deployment.run("send", "graph.edges", file)
    deployment.send(
        "graph.edges",
        [
            {"source": HOSTILE, "target": "a1", "target_label": "Ana <1>"},
            {"source": "a1", "target": "b1", "weight": -1},
            {"source": "a1", "target": "b1", "weight": "heavy"},
            {"source": "a1"},
        ],
    )
    summary = run_when(worker, 32)
    assert [cluster["size"] for cluster in summary["clusters"]] == [7, 6]
    causes = [letter["cause"] for letter in deployment.dead_letters(3)]
    assert causes == ["invalid_field", "invalid_field", "missing_field"]
    first = clusters_on_topic(deployment)
    assert first[HOSTILE] == first["a5"] != first["b5"]
    picture = etree.fromstring(worker.http.get("/v1/graph/picture.svg").content)
    assert len(picture.findall("{*}circle")) == 13 and not picture.findall(".//{*}script")
    exported = networkx.read_gexf(io.BytesIO(worker.http.get("/v1/graph/graph.gexf").content))
    assert dict(exported.nodes(data="cluster")) == first
    assert exported.nodes["a1"]["label"] == "Ana <1>"
    assert f"Ana <1> (cluster {first['a1']})" in picture.itertext()
    worker.stop()

    worker = deployment.start("--lanes", "graph")
    deployment.send(
        "graph.edges",
        [
            {"source": "a1", "target": HOSTILE, "deleted": True},
            {"source": "b0", "target": "a0", "weight": 0},
            *clique("c"),
            *clique("other", collection="elsewhere"),
        ],
    )
    summary = run_when(worker, 46)
    assert (summary["edges"], summary["components"]) == (45, 3)
    del first[HOSTILE]
    second = clusters_on_topic(deployment)
    assert second == first | {f"c{n}": 2 for n in range(6)}
    assert worker.http.get("/v1/graph/node", params={"name": "c3"}).json()["cluster"] == 2
    assert worker.http.get("/v1/graph/node", params={"name": HOSTILE}).status_code == 404
    page = worker.http.get("/v1/graph/members", params={"cluster": 2, "offset": 4}).json()
    assert (page["size"], page["nodes"]) == (6, ["c4", "c5"])
    shown = json_lines(siftstream("graph", "result", "--run", "--url", worker.url).stdout)
    assert [row["size"] for row in shown] == [6, 6, 6]

    texts = ["Pay at toll-fee.example/{n} or bit.ly/toll", "Call +44 7700 900999 or bit.ly/win"]
    spam = [
        {"sender": f"+1555555010{n}", "text": texts[n // 4].format(n=n), "verdict": "spam"}
        for n in range(7)
    ]
    deployment.send(
        "sms.sample", [*spam, b'{"text": "\\ud800"}', {"text": "x.example", "sender": []}]
    )
    run_when(worker, 14, "rings")
    rings = json_lines(siftstream("graph", "rings", "--url", worker.url).stdout)
    assert [(ring["sender_count"], sorted(ring["links"]), ring["numbers"]) for ring in rings] == [
        (4, ["bit.ly/toll", "toll-fee.example"], []),
        (3, ["bit.ly/win"], ["+447700900999"]),
    ]
