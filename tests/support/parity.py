"""A small scheduled lane: it clusters numbers by parity, and crashes, fails or hangs on request."""

import time
from dataclasses import replace

import typer

from siftstream.app.worker import run_worker
from siftstream.collections.job import Result
from siftstream.collections.metadata import COMMON_FIELDS
from siftstream.collections.method import Method, Reserved
from siftstream.collections.periodic_routes import periodic_router
from siftstream.collections.settings import WindowSettings
from siftstream.collections.topology import periodic_topology
from siftstream.kafka.topics import Topic
from siftstream.program.logs import configure_logging
from siftstream.program.settings import KafkaSettings, WorkerSettings, with_settings
from siftstream.runtime import identifier, is_deletion
from siftstream.runtime.lane import Streaming


def parse(fields):
    return identifier(fields), None if is_deletion(fields) else str(fields["n"]).encode()


def users_record(item):
    return None if item.id.startswith("sms") else {"id": item.id, "n": int(item.payload)}


def run(job):
    if b"hang" in job.payloads:
        time.sleep(600)
    labels = [int(payload) % 2 for payload in job.payloads]
    ids = job.cluster_ids(job.ids, labels)
    return Result(
        {"ids": job.ids, "earlier_bytes": len(job.attachments.get("large", b""))},
        {item: ids[label] for item, label in zip(job.ids, labels, strict=True)},
        {"large": bytes(1_200_000), "ids": bytes([ids.get(0, 255), ids.get(1, 255)])},
    )


def place(collection, payloads):
    assert b"crash" not in payloads
    ids = collection.attachments.get("ids")
    return [{"cluster": ids[int(p) % 2] if ids and p.isdigit() else None} for p in payloads]


METHOD = Method(
    lane="parity",
    input=Topic("parity.in"),
    probe=b'{"id": 1, "n": 1}',
    parse=parse,
    fields=COMMON_FIELDS | {"id", "n"},
    run=run,
    results=Topic("parity.results", compacted=True),
    assignments=Topic("parity.assignments"),
    settings=WindowSettings(),
    reserved={"ours": Reserved(WindowSettings(window_seconds=60), users_record)},
    interval_seconds=3600,
    timeout_seconds=300,
    place=place,
)


@with_settings(kafka=KafkaSettings, worker=WorkerSettings)
def main(kafka, worker, interval: float = 3600, timeout: float = 300):
    configure_logging(worker.verbose)
    lane = periodic_topology(replace(METHOD, interval_seconds=interval, timeout_seconds=timeout))
    parts = Streaming(topology=lambda _: lane, routes=periodic_router, demo=lambda _: iter([]))
    run_worker(kafka, worker, [(parts, lane)])


def start():
    typer.run(main)
