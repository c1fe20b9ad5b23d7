import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from siftstream.broker import java
from siftstream.broker.embedded import EmbeddedKafka
from siftstream.broker.ports import free_port
from siftstream.errors import UserError
from tests.support.deployment import eventually, is_gone

HOLD_A_BROKER = """
import pathlib, sys, time
from siftstream.broker.embedded import EmbeddedKafka
with EmbeddedKafka(pathlib.Path(sys.argv[1])):
    print("up", flush=True)
    time.sleep(600)
"""


@pytest.fixture
def locate_java():
    return java.java_command.__wrapped__


def test_kafka_dies_with_its_parent_and_guards_its_folder(tmp_path):
    folder = tmp_path / "données"
    command = [sys.executable, "-c", HOLD_A_BROKER, folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as parent:
        try:
            assert parent.stdout.readline() == b"up\n"
            children = psutil.Process(parent.pid).children(recursive=True)
            assert "java" in [child.name() for child in children]
            with pytest.raises(UserError, match="another embedded Kafka"), EmbeddedKafka(folder):
                pass
        finally:
            parent.kill()
    eventually(lambda: all(map(is_gone, children)))


def test_a_taken_port_names_the_flag(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        kafka = EmbeddedKafka(tmp_path, port=taken.getsockname()[1])
        with pytest.raises(UserError, match=r"already in use.*--kafka-port"), kafka:
            pass


def test_a_missing_java_says_what_to_install(monkeypatch, tmp_path, locate_java):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    with pytest.raises(UserError, match="needs Java 17"):
        locate_java()


def test_first_starts_share_one_download_and_trust_no_interrupted_one(tmp_path, monkeypatch):
    downloads = []

    def download(builder, _):
        jar = builder.context.repo_cache / "kafka.jar"
        assert not jar.exists()
        jar.parent.mkdir(parents=True)
        jar.write_text("whole" if downloads else "half")
        downloads.append(jar)
        if len(downloads) == 1:
            raise KeyboardInterrupt
        time.sleep(0.2)
        return SimpleNamespace(all_jars=[jar])

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr("jgo.env.EnvironmentBuilder.from_endpoint", download)
    start = java.java_command.__wrapped__
    with pytest.raises(KeyboardInterrupt):
        start()
    with ThreadPoolExecutor() as pool:
        (class_path,) = set(pool.map(lambda _: start()[-1], range(3)))
    assert len(downloads) == 2
    assert [jar.read_text() for jar in Path(class_path).parent.iterdir()] == ["whole"]


def test_a_failed_download_says_what_to_do(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{closed.getsockname()[1]}"
        offline = {"XDG_CACHE_HOME": str(tmp_path), "https_proxy": proxy, "no_proxy": ""}
        result = subprocess.run(
            [sys.executable, "-m", "siftstream.app", "demo", "--port", str(free_port())],
            env=os.environ | offline,
            capture_output=True, text=True, check=False,
        )  # fmt: skip
    assert result.returncode == 2
    assert "could not download Apache Kafka" in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr
