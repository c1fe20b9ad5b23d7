"""A worker's memory under a backlog of records that all become dead letters."""

import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from benchmarks.report import kafka, table
from tests.support.deployment import eventually

COUNT = 1_000_000


def report():
    with kafka() as deployment, deployment() as site:
        table(f"{COUNT:,} bad records", measure(site))


def measure(site):
    site.create_topic("sms.inbound", 4)
    for partition in range(4):
        bad = (b'{"text": "cut off at %d' % number for number in range(COUNT // 4))
        site.send("sms.inbound", bad, partition=partition)
    worker = site.start()
    process, peak = psutil.Process(worker.process.pid), 0

    def has_refused(count):
        nonlocal peak
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.1)
        return worker.metric("siftstream_dead_letters_total", lane="sms") >= count

    eventually(lambda: has_refused(COUNT), 900)
    rows = [{"while": "refusing them", "peak MB": peak / 1e6}]
    with ThreadPoolExecutor() as threads:
        replay = threads.submit(worker.http.post, "/v1/dead-letters/replay", timeout=900)
        eventually(lambda: has_refused(2 * COUNT), 900)
    replay.result().raise_for_status()
    return [*rows, {"while": "replaying them by HTTP", "peak MB": peak / 1e6}]
