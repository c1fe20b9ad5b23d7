import signal
import sys
import time

import psutil

from tests.support.deployment import eventually, is_gone

PARITY = (sys.executable, "-c", "from tests.support.parity import start; start()", "--partitions=1")


def post(worker, records):
    """They reach the keeper together, as a bundle."""
    worker.http.post("/v1/parity/records", json=records).raise_for_status()


def run_now(worker):
    status = worker.http.post("/v1/parity/run", params={"wait": True}).raise_for_status().json()
    while status["running"]:
        time.sleep(0.1)
        status = worker.http.get("/v1/parity/status").json()
    return status


def latest(deployment, at_least):
    rows = deployment.read_json("parity.assignments", at_least=at_least)
    assert len(rows) == at_least
    return {row["id"]: "deleted" if row.get("deleted") else row["cluster"] for row in rows}


def test_results_ids_and_attachments_survive_a_restart(deployment):
    worker = deployment.start("--interval", "0.5", command=PARITY)
    post(worker, [{"id": n, "n": n} for n in range(5)])
    assert deployment.read_json("parity.results", at_least=1)[0]["items"] == 5
    assert latest(deployment, 10) == {"0": 0, "1": 1, "2": 0, "3": 1, "4": 0}
    worker.stop()

    worker = deployment.start(command=PARITY)
    deletions = [{"id": n, "deleted": True} for n in (0, 2)]
    deployment.send("parity.in", [*deletions, {"id": 5, "n": 5}])
    expected = {"0": "deleted", "1": 1, "2": "deleted", "3": 1, "4": 0, "5": 1}
    assert latest(deployment, 13) == expected
    assert run_now(worker)["run"] == 2
    assert latest(deployment, 13) == expected
    summary = deployment.read_json("parity.results", at_least=2)[1]
    assert (summary["ids"], summary["earlier_bytes"]) == (["1", "3", "4", "5"], 1_200_000)
    eventually(lambda: worker.http.get("/v1/parity/result").json() == summary)
    assert worker.http.get("/v1/parity/status", params={"collection": "x"}).status_code == 404

    post(worker, [{"id": 2, "n": "hang"}])
    deployment.read("parity.assignments", at_least=14)
    worker.http.post("/v1/parity/run")
    [child] = eventually(psutil.Process(worker.process.pid).children)
    worker.stop(signal.SIGKILL)
    eventually(lambda: is_gone(child))


def test_a_crash_or_a_failed_or_overlong_run_leaves_all_else(deployment):
    worker = deployment.start(command=PARITY)
    post(worker, [{"id": 9, "n": "crash"}, {"id": 1, "n": 1}])
    [letter] = deployment.dead_letters(at_least=1)
    assert (letter["cause"], letter["value"]) == ("crash", b'{"id":9,"n":"crash"}')
    deployment.read("parity.assignments", at_least=1)
    runs = run_now(worker)["run"]
    deployment.send("parity.in", [{"id": 2, "n": "x"}])
    deployment.read("parity.assignments", at_least=3)
    assert "ValueError" in run_now(worker)["error"]
    for outcome, count in ("success", runs), ("failed", 1):
        assert worker.metric("siftstream_periodic_runs_total", outcome=outcome) == count

    deployment.send("parity.in", [{"collection": "bad", "id": 1, "n": "x"}])
    eventually(lambda: len(worker.http.get("/v1/parity/collections").json()) == 2)
    worker.http.post("/v1/parity/run?collection=bad")
    eventually(lambda: worker.http.get("/v1/parity/collections?search=BA").json()[0]["error"])
    assert worker.http.get("/v1/parity/collections?limit=1").json()[0]["time"] is None
    worker.http.delete("/v1/parity/collections?collection=bad").raise_for_status()

    deployment.send("parity.in", [{"id": 2, "n": "hang"}])
    deployment.read("parity.assignments", at_least=6)
    worker.stop()

    worker = deployment.start("--timeout", "1", command=PARITY)
    assert "took over 1 s" in run_now(worker)["error"]
    assert worker.metric("siftstream_periodic_runs_total", outcome="timeout") == 1
    assert worker.http.get("/v1/parity/result").json()["run"] == runs
