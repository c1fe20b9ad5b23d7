"""Numbered records for the tally lane, and the check that each was counted once and in order."""

import itertools
import json
import threading
from collections import defaultdict
from contextlib import contextmanager

from tests.support.deployment import eventually

INPUT_PARTITIONS = 3


@contextmanager
def traffic(deployment):
    """Sends numbered records until the block ends; yields the count so far for each partition."""
    producer, sent, done = deployment.producer(), [0] * INPUT_PARTITIONS, threading.Event()
    failures = []

    def send():
        while not done.wait(0.01):
            for partition, _ in itertools.product(range(INPUT_PARTITIONS), range(7)):
                n = sent[partition]
                record = {"collection": f"c{n % 11}", "from": partition, "n": n}
                producer.produce(
                    deployment.prefix + "tally.in",
                    json.dumps(record),
                    partition=partition,
                    on_delivery=lambda error, _: error and failures.append(error),
                )
                sent[partition] += 1
            producer.poll(0)

    sender = threading.Thread(target=send)
    sender.start()
    try:
        yield sent
    finally:
        done.set()
        sender.join()
    assert producer.flush(120) == 0
    assert not failures


def assert_exact(deployment, sent):
    rows = deployment.read_json("tally.totals", at_least=sum(sent))
    totals, numbers = defaultdict(list), defaultdict(list)
    for row in rows:
        totals[row["collection"]].append(row["total"])
        numbers[row["collection"], row["from"]].append(row["n"])
    assert numbers == {
        (f"c{collection}", partition): list(range(collection, count, 11))
        for collection in range(11)
        for partition, count in enumerate(sent)
    }
    for running in totals.values():
        assert running == list(range(1, len(running) + 1))
    state = {m.key().decode(): m.value() for m in deployment.read("siftstream.tally.state")}
    assert {name: int(state[name]) for name in totals} == {n: t[-1] for n, t in totals.items()}


def wait_for_work(worker):
    before = worker.metric("siftstream_record_age_seconds_count")
    eventually(lambda: worker.metric("siftstream_record_age_seconds_count") > before + 300)
