"""`siftstream demo`: a throwaway Kafka, a real worker, sample traffic and a live view."""

import asyncio
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from siftstream.app.demo_smpp import send_through
from siftstream.app.demo_view import View
from siftstream.app.lanes import INPUTS, LANES
from siftstream.broker.discovery import announced
from siftstream.broker.embedded import EmbeddedKafka
from siftstream.broker.ports import free_port, require_free
from siftstream.errors import UserError
from siftstream.kafka import commands
from siftstream.kafka.catalog import ensure_topics
from siftstream.kafka.connection import open_producer
from siftstream.kafka.records import KeyValue
from siftstream.kafka.topics import Topic
from siftstream.kafka.writer import publish
from siftstream.program.client import Service
from siftstream.program.lifeline import tied_to_us
from siftstream.program.settings import KafkaSettings
from siftstream.program.terminal import note
from siftstream.verdicts.topics import SMS_HAM, SMS_SPAM

_SLICES_A_SECOND, _REVIEW_SECONDS = 10, 5
_BLOCK = {"action": "block", "domain": "toll-pay0.example", "note": "added by the demo"}
_QUICK_SCHEDULES = {f"SIFTSTREAM_{lane.upper()}_INTERVAL": "10" for lane in LANES}


class _SmppPorts(NamedTuple):
    proxy: int
    centre: int


def run_demo(seconds: float | None, port: int, seed: int) -> None:
    require_free("127.0.0.1", port, "--port")
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: signal.raise_signal(signal.SIGINT))
    # A shell starts a background job with SIGINT ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with ExitStack() as cleanup:
            folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="siftstream-")))
            note("Starting Apache Kafka.")
            brokers = cleanup.enter_context(EmbeddedKafka(folder)).address
            cleanup.enter_context(announced(brokers))
            note("Starting a worker. The first run compiles its kernels, which takes a minute.")
            smpp = _SmppPorts(free_port(), free_port())
            service = cleanup.enter_context(_worker(brokers, port, smpp, folder / "worker.log"))
            service.post("/v1/sms/policy", _BLOCK)
            service.post("/v1/sms/incidents/rules", {"kind": "pumping"})
            kafka = KafkaSettings(brokers)
            commands.run(kafka, _show(kafka, service, smpp, seconds, seed))
    except KeyboardInterrupt:
        pass
    note("Stopped; nothing is left running.")


@contextmanager
def _worker(brokers: str, port: int, smpp: _SmppPorts, log_path: Path) -> Iterator[Service]:
    command = [sys.executable, "-P", "-m", "siftstream.app", "serve"]
    command += ["--brokers", brokers, "--port", str(port), "--partitions", "2"]
    command += ["--smpp-port", str(smpp.proxy), "--smpp-upstream", f"127.0.0.1:{smpp.centre}"]
    # The demo is the same whatever a real deployment has set in this shell.
    environment = {name: v for name, v in os.environ.items() if not name.startswith("SIFTSTREAM_")}
    service = Service(f"http://127.0.0.1:{port}")
    with (
        log_path.open("wb") as log,
        tied_to_us(command, log, environment | _QUICK_SCHEDULES) as worker,
    ):
        _wait_until_ready(worker, service, log_path)
        yield service


def _wait_until_ready(worker: "subprocess.Popen[bytes]", service: Service, log: Path) -> None:
    while worker.poll() is None:
        try:
            service.get("/readyz")
        except UserError:
            time.sleep(0.1)
        else:
            return
    raise UserError(f"the worker stopped: {log.read_text().strip().splitlines()[-1:]}")


async def _show(
    kafka: KafkaSettings, service: Service, smpp: _SmppPorts, seconds: float | None, seed: int
) -> None:
    with View(service.url, kafka.brokers, smpp.proxy) as view:
        tasks = [
            asyncio.create_task(work)
            for work in (
                _feed(kafka, seed),
                send_through(smpp.proxy, smpp.centre, seed, view.add_submit),
                _watch_verdicts(kafka, SMS_HAM, view),
                _watch_verdicts(kafka, SMS_SPAM, view),
                _watch_metrics(service, view),
                _watch_review(service, view),
            )
        ]
        for ended in (await asyncio.wait(tasks, timeout=seconds, return_when="FIRST_EXCEPTION"))[0]:
            ended.result()


async def _feed(kafka: KafkaSettings, seed: int) -> None:
    catalog = await ensure_topics(kafka, INPUTS)
    sources = [lane.streaming().demo(seed) for lane in LANES.values()]
    async with open_producer(kafka) as producer:
        for lanes in zip(*sources, strict=False):
            for part in range(_SLICES_A_SECOND):
                by_topic: dict[Topic, list[KeyValue]] = defaultdict(list)
                for records in lanes:
                    start, end = (len(records) * n // _SLICES_A_SECOND for n in (part, part + 1))
                    for topic, key, value in records[start:end]:
                        by_topic[topic].append((key, value))
                sends = (publish(producer, catalog[topic], it) for topic, it in by_topic.items())
                await asyncio.gather(asyncio.sleep(1 / _SLICES_A_SECOND), *sends)


async def _watch_verdicts(kafka: KafkaSettings, topic: Topic, view: View) -> None:
    async for records in commands.watch(kafka, topic.name, follow=True):
        view.add_verdicts(records)


async def _watch_review(service: Service, view: View) -> None:
    while True:
        await asyncio.sleep(_REVIEW_SECONDS)
        queue = await asyncio.to_thread(service.get, "/v1/sms/review", limit=1)
        view.question = next((message["text"] for message in queue["messages"]), "")


async def _watch_metrics(service: Service, view: View) -> None:
    while True:
        view.update((await asyncio.to_thread(service.request, "GET", "/metrics")).decode())
        await asyncio.sleep(1)
