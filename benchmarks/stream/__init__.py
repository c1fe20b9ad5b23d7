"""The SMS filter from Kafka to Kafka, beside three other ways of building one.

SIFTSTREAM_BACKLOG and SIFTSTREAM_ROUNDS shrink it. SIFTSTREAM_RELEASE, the path of an earlier
release's command, adds that as a peer.
"""

import itertools
import os
import statistics
import tempfile
from pathlib import Path

from benchmarks.report import data_file, kafka, table
from benchmarks.stream import measure, peers
from benchmarks.stream.messages import labelled_texts

BACKLOG = int(os.environ.get("SIFTSTREAM_BACKLOG", "5_000_000"))
ROUNDS = int(os.environ.get("SIFTSTREAM_ROUNDS", "3"))
LATENCY_ROUNDS = {20_000: 10, 20: ROUNDS}


def run(data: Path) -> None:
    labels, texts = labelled_texts(data_file(data, "sms", "SMSSpamCollection"))
    with kafka() as deployment, tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "multinomial-nb.pickle")
        peers.train(labels, texts, model)
        throughput(deployment, texts, model)
    # A broker of its own, which is not still deleting those backlogs.
    with kafka() as deployment:
        latency(deployment, texts)
        footprint(deployment)


def throughput(deployment, texts, model) -> None:
    def peer(name):
        return peers.command(name, model)

    contenders = [
        ("siftstream", measure.WORKER, 4, BACKLOG),
        ("siftstream, 48 partitions", measure.WORKER, 48, BACKLOG),
        ("confluent-kafka batch loop + MultinomialNB", peer("loop"), 4, BACKLOG // 2),
        ("Bytewax + MultinomialNB", peer("bytewax"), 4, BACKLOG // 3),
        ("plain Faust agent + MultinomialNB", peer("faust"), 4, BACKLOG // 50),
    ]
    if release := os.environ.get("SIFTSTREAM_RELEASE"):
        contenders.append(("the last release", (release, "serve"), 4, BACKLOG))
    drains = {name: [] for name, *_ in contenders}
    for _ in range(ROUNDS):
        for name, command, partitions, count in contenders:
            with deployment() as site:
                drains[name].append(measure.drain(site, command, texts, count, partitions))
    rates = {name: sorted(run.rate for run in runs) for name, runs in drains.items()}
    ours = statistics.median(rates["siftstream"])
    rows = [
        {
            "worker": name,
            "messages/s": statistics.median(rates[name]),
            "range": f"{rates[name][0]:,.0f} to {rates[name][-1]:,.0f}",
            "siftstream is": f"{ours / statistics.median(rates[name]):.1f}x",
            "processor µs a message": statistics.median(run.microseconds for run in runs),
            "peak MB": max(run.peak_megabytes for run in runs),
        }
        for name, runs in drains.items()
    ]
    table(f"Draining a backlog of {BACKLOG:,} (median of {ROUNDS})", rows)


def latency(deployment, texts) -> None:
    rows = []
    with deployment() as site:
        site.start(command=measure.WORKER)
        measure.latencies(site, texts, 20_000, 10)
        for rate, count in LATENCY_ROUNDS.items():
            rounds = [sorted(measure.latencies(site, texts, rate, 6)) for _ in range(count)]
            together = sorted(itertools.chain(*rounds))
            rows.append(
                {
                    "messages/s": rate,
                    "median ms": statistics.median(together),
                    "p99 ms": _p99(together),
                    "p99 of each round": ", ".join(f"{_p99(each):.0f}" for each in rounds),
                }
            )
    table("From send to a read_committed consumer", rows)


def footprint(deployment) -> None:
    rows = []
    for name, command in [("SMS alone", measure.SMS_WORKER), ("all five lanes", measure.WORKER)]:
        with deployment() as site:
            seconds, percent = measure.start_and_idle(site, command)
        rows.append({"lanes": name, "ready in s": seconds, "idle % of a core": percent})
    table("Starting and idling", rows)


def _p99(ordered):
    return ordered[int(len(ordered) * 0.99)]
