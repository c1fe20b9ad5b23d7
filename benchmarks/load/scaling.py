"""How long messages wait while a second worker joins, leaves or dies."""

import signal
import threading

from benchmarks.report import kafka, table
from benchmarks.stream import measure

RATE, SECONDS = 20_000, 15


def report(texts):
    with kafka() as deployment, deployment() as site:
        first, rows = site.start(), []
        measure.latencies(site, texts, RATE, 10)

        def during(event, change):
            changing = threading.Timer(2, change)
            changing.start()
            waits = measure.latencies(site, texts, RATE, SECONDS)
            changing.join()
            owned = int(first.metric("siftstream_partitions", lane="sms"))
            rows.append(
                {"a second worker": event, "longest wait, s": max(waits) / 1000}
                | {"SMS partitions left to the first": owned}
            )

        during("joins", site.start)
        during("stops", site.workers[-1].stop)
        during("joins again", site.start)
        during("is killed", lambda: site.workers[-1].stop(signal.SIGKILL))
    table(f"Scaling at {RATE:,} messages a second", rows)
