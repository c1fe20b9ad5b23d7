"""A real Prometheus, with the shipped rules, watches a real worker under traffic."""

import os
import re
import subprocess
import time
from contextlib import contextmanager

import httpx
import pytest
import yaml

from siftstream.app.lanes import INPUTS, LANES
from siftstream.broker.ports import free_port, is_listening
from tests.deploy.tools import PANELS, PROMETHEUS, RULES, program
from tests.support.deployment import eventually, siftstream

DASHBOARD = [
    target["expr"].replace("$__rate_interval", "1m")
    for panel in PANELS
    for target in panel.get("targets", ())
]
# A quiet alert returns nothing, like a misspelt one. With `bool`, a false comparison gives 0.
RULE_QUERIES = [re.sub(r" (==|>=|>|<) ", r" \1 bool ", rule["expr"]) for rule in RULES]
# Each metric is also asked for alone, so that no `or` can hide one.
METRICS = sorted(set(re.findall(r"\b(?:siftstream|process)_\w+(?![\w:])", str([RULES, DASHBOARD]))))


@contextmanager
def prometheus_watching(worker, folder):
    config = yaml.safe_load((PROMETHEUS / "prometheus.yml").read_text())
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config["rule_files"] = [str(PROMETHEUS / name) for name in config["rule_files"]]
    [job] = config["scrape_configs"]
    del job["dns_sd_configs"]
    job["static_configs"] = [{"targets": [f"127.0.0.1:{worker.port}"]}]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    port = free_port()
    command = [program("prometheus"), f"--web.listen-address=127.0.0.1:{port}", "--log.level=warn"]
    command += [f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/series"]
    with (
        subprocess.Popen(command) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as http,
    ):

        def query(expression):
            answer = http.post("/api/v1/query", data={"query": expression})
            assert answer.is_success, f"{expression}: {answer.text}"
            return [each for each in answer.json()["data"]["result"] if each["value"][1] != "NaN"]

        try:
            eventually(lambda: is_listening(port) and http.get("/-/ready").is_success)
            yield query
        finally:
            server.kill()


def traffic(deployment):
    """Each step sends a second of the demo's traffic, and two bad records to every input."""
    producer = deployment.producer()
    for lanes in zip(*(LANES[lane].streaming().demo(1) for lane in LANES), strict=True):
        for records in (*lanes, [(topic, None, b"not JSON") for topic in INPUTS] * 2):
            for topic, key, value in records:
                producer.produce(deployment.prefix + topic.name, value, key)
        producer.flush()
        yield


def alerts(query):
    return {each["metric"]["alertname"] for each in query("ALERTS")}


# From a fresh clone, it compiles every kernel.
@pytest.mark.timeout(900)
def test_every_query_returns_data(deployment, tmp_path):
    program("prometheus")
    siftstream("compile", timeout=900)
    quick = {f"SIFTSTREAM_{lane.upper()}_INTERVAL": "3" for lane in LANES}
    # Prometheus has no token, and must need none.
    environment = os.environ | quick | {"SIFTSTREAM_TOKEN": "secret"}
    worker = deployment.start("--partitions", "1", environment=environment)
    with prometheus_watching(worker, tmp_path) as query:
        empty, deadline = [*METRICS, *DASHBOARD, *RULE_QUERIES], time.monotonic() + 120
        steps = traffic(deployment)
        for _ in steps:
            empty = [expression for expression in empty if not query(expression)]
            if not empty or time.monotonic() > deadline:
                break
            time.sleep(1)
        assert empty == []

        def warns_of_dead_letters():
            # The alert needs ten of them, which the steps so far may not have sent.
            next(steps)
            time.sleep(1)
            return "SiftstreamDeadLetterRatio" in alerts(query)

        eventually(warns_of_dead_letters)
        assert not {"SiftstreamWorkerDown", "SiftstreamLaneDown"} & alerts(query)
        assert "Compiling kernels" not in worker.log(), "`siftstream compile` missed a kernel"
        worker.stop()
        gone = {"SiftstreamNoWorker", "SiftstreamWorkerDown", "SiftstreamLaneDown"}
        eventually(lambda: gone <= alerts(query))
