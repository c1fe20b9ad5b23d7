"""The lane behind Kafka: taking in edges, and whole scheduled runs."""

import time

import orjson

from benchmarks.graph.lfr import lfr, rewired
from benchmarks.graph.scale import NODES
from benchmarks.report import kafka, table
from tests.support.deployment import eventually


def ingestion():
    with kafka() as deploy, deploy() as deployment:
        table("A million edges through Kafka", [measure_ingestion(deployment)])


def measure_ingestion(deployment):
    edges = lfr(NODES)[0]
    before, after = (set(map(tuple, each.tolist())) for each in (edges, rewired(edges, 0.01)))
    deployment.create_topic("graph.edges", 4)
    deployment.send("graph.edges", _records(before), partition=-1)
    worker = deployment.start("--lanes", "graph", ready=False)

    def status():
        time.sleep(0.05)
        return worker.http.get("/v1/graph/status").json()

    def run_now():
        runs, start = status()["run"], time.perf_counter()
        worker.http.post("/v1/graph/run")
        eventually(lambda: worker.http.get("/v1/graph/result").json().get("run", 0) > runs)
        return time.perf_counter() - start, worker.metric("siftstream_periodic_run_seconds")

    worker.wait_until_ready()
    held, start = status().get("items", 0), time.perf_counter()
    eventually(lambda: status().get("items") == len(before))
    rate = (len(before) - held) / (time.perf_counter() - start)
    eventually(lambda: status()["run"] and not status()["running"])
    run_now()
    changes = [*_records(before - after, deleted=True), *_records(after - before)]
    deployment.send("graph.edges", changes)
    eventually(lambda: status()["changed"] and status()["items"] == len(after))
    published, in_child = run_now()
    return {
        "edges a second": rate,
        "after a 1% change, request to result: seconds": published,
        "of which the child process": in_child,
    }


def _records(edges, **fields):
    return (
        orjson.dumps({"source": f"n{one}", "target": f"n{other}"} | fields) for one, other in edges
    )
