"""`serve` and `demo` as a new user runs them, on their own embedded Kafka."""

import os
import re
import signal
import subprocess

import psutil
import pytest

from siftstream.broker.ports import free_port
from tests.support.deployment import SIFTSTREAM, Worker, eventually, is_gone, json_lines, siftstream


@pytest.fixture
def environment(tmp_path):
    return os.environ | {"XDG_STATE_HOME": str(tmp_path / "state")}


def test_serve_keeps_its_data_and_commands_find_it(tmp_path, environment):
    flags = ["--lanes", "sms", "--data", tmp_path / "data", "--kafka-port", free_port()]
    for count, how in enumerate([signal.SIGKILL, signal.SIGTERM], 1):
        worker = Worker([*SIFTSTREAM, "serve", *flags], tmp_path, environment)
        try:
            children = psutil.Process(worker.wait_until_ready().process.pid).children()
            siftstream("send", "sms.inbound", "-", input=f"See you at {count}\n", env=environment)
            shown = siftstream("tail", "sms.ham", "--limit", count, env=environment)
        finally:
            worker.stop(how)
        texts = sorted(row["text"] for row in json_lines(shown.stdout))
        assert texts == ["See you at 1", "See you at 2"][:count]
        eventually(lambda children=children: all(map(is_gone, children)))
    gone = siftstream("tail", "sms.ham", env=environment, check=False)
    assert (gone.returncode, "no embedded Kafka is running" in gone.stderr) == (2, True)


def test_serve_restarts_its_kafka_and_no_request_hangs_meanwhile(tmp_path, environment):
    flags = ["--lanes", "sms", "--data", tmp_path / "data", "--kafka-port", free_port()]
    worker = Worker([*SIFTSTREAM, "serve", *flags, "--partitions", 1], tmp_path, environment)
    try:
        children = psutil.Process(worker.wait_until_ready().process.pid).children()
        [broker] = [child for child in children if child.name() == "java"]
        broker.suspend()
        answer = worker.http.get("/v1/dead-letters")
        assert (answer.status_code, answer.json()) == (503, {"detail": "Kafka does not answer"})
        broker.kill()
        eventually(lambda: "killed by SIGKILL" in worker.log())
        worker.wait_until_ready()
        assert worker.http.get("/v1/dead-letters").status_code == 200
        assert worker.http.post("/v1/sms", json={"text": "back again"}).status_code == 200
    finally:
        assert worker.stop() == 0


def test_demo_shows_verdicts_and_ctrl_c_leaves_nothing(environment):
    port = free_port()
    with subprocess.Popen(
        [*SIFTSTREAM, "demo", "--port", str(port)],
        stdout=subprocess.PIPE, text=True, env=environment, start_new_session=True,
    ) as demo:  # fmt: skip
        try:
            assert f"http://127.0.0.1:{port}/metrics" in demo.stdout.readline()
            assert any(line.startswith("  spam ") for line in demo.stdout)
            assert any(
                re.search(r"[1-9]\d* passed, [1-9]\d* blocked", line) for line in demo.stdout
            )
            children = psutil.Process(demo.pid).children(recursive=True)
        finally:
            os.killpg(demo.pid, signal.SIGINT)
        demo.communicate()
    assert demo.returncode == 0
    eventually(lambda: all(map(is_gone, children)))


def test_a_worker_waits_for_brokers_that_are_not_there(tmp_path):
    nowhere = f"127.0.0.1:{free_port()}"
    worker = Worker([*SIFTSTREAM, "serve", "--lanes", "sms", "--brokers", nowhere], tmp_path)
    try:
        eventually(lambda: worker.readiness()["problems"] == {"sms": "Kafka is unreachable"})
        assert worker.http.get("/healthz").status_code == 200
    finally:
        assert worker.stop() == 0
    assert json_lines(worker.log())[0]["brokers"] == nowhere
