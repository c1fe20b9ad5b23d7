"""From records to a result by Kafka and HTTP, beside the last release and beside Python."""

import os
import time
from functools import partial

import psutil

from benchmarks.interfaces.lanes import LANES, by_http, by_kafka, encoded
from benchmarks.records import input_records
from benchmarks.report import kafka, seconds_of, table
from tests.support.deployment import SIFTSTREAM

_TOPICS = "graph.edges", "rules.records", "xml.versions"


def report(data):
    if not (last := os.environ.get("SIFTSTREAM_RELEASE")):
        print("\nSet SIFTSTREAM_RELEASE to its `siftstream` command to compare with it.")
        return
    rows = []
    with kafka() as deployment:
        for topic in _TOPICS:
            usual, _, in_python = LANES[topic]
            records = list(input_records(data, topic, 10 * usual))
            in_python(records[:100])
            started = time.process_time()
            in_python(records)
            python = time.process_time() - started
            now, before = (_measure(deployment, c, topic, records) for c in (SIFTSTREAM, [last]))
            rows += [
                {"topic": topic, "records": len(records), "by": way, "seconds": seconds}
                | {"last release": before[way][0], "processor": processor}
                | {"its processor": before[way][1], "Python": python}
                for way, (seconds, processor) in now.items()
            ]
    table("Seconds from records to a result, beside the last release", rows)


def _measure(deployment, command, topic, records):
    """By interface: the seconds on the clock, and those of the worker and its children."""
    lane, found = topic.partition(".")[0], {}
    with deployment() as site:
        worker = site.start("--lanes", lane, command=(*command, "serve"))
        by_kafka(site, worker, topic, "warming", encoded(records[:100], "warming"))
        ways = {
            "Kafka": partial(by_kafka, site, worker, topic),
            "HTTP": partial(by_http, worker, lane),
        }
        for name, way in ways.items():
            values, started = encoded(records, name), _processor_seconds(worker)
            seconds = seconds_of(partial(way, name, values))
            found[name] = seconds, _processor_seconds(worker) - started
    return found


def _processor_seconds(worker):
    process = psutil.Process(worker.process.pid)
    return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children()))
