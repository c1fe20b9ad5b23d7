"""Sends records to a running worker by Kafka or by HTTP, and waits for their result."""

import time

import psutil

from siftstream.runtime.records import json_value
from tests.support.deployment import eventually

_REQUEST_BYTES, _REQUEST_RECORDS = 2**21, 5000
_SENT_AT_ONCE, _POLL_SECONDS = 10_000, 0.02


def encoded(records, collection):
    return [json_value(fields | {"collection": collection}) for fields in records]


class Doors:
    """One lane of a worker that has the deployment to itself."""

    def __init__(self, site, worker, topic):
        self._worker, self._topic, self._lane = worker, site.prefix + topic, topic.partition(".")[0]
        self._producer = site.producer(queue_buffering_max_messages=0)

    def by_kafka(self, collection, values):
        before = self._verdicts() if self._lane == "sms" else 0
        for start in range(0, len(values), _SENT_AT_ONCE):
            for value in values[start : start + _SENT_AT_ONCE]:
                self._producer.produce(self._topic, value, partition=0)
            self._producer.poll(0)
        self._producer.flush()
        if self._lane == "sms":
            _soon(lambda: self._verdicts() == before + len(values))
        else:
            self._await_result(collection, len(values))

    def by_http(self, collection, values):
        route = "/v1/sms/classify" if self._lane == "sms" else f"/v1/{self._lane}/records"
        step = min(_REQUEST_RECORDS, _REQUEST_BYTES * len(values) // sum(map(len, values)))
        for start in range(0, len(values), step):
            body = b"[%b]" % b",".join(values[start : start + step])
            headers = {"Content-Type": "application/json"}
            self._worker.http.post(route, content=body, headers=headers).raise_for_status()
        if self._lane != "sms":
            self._await_result(collection, len(values))

    def await_rest(self):
        """Until the process that made the last run has left."""
        process = psutil.Process(self._worker.process.pid)
        eventually(lambda: not process.children())

    def _verdicts(self):
        return self._worker.metric("siftstream_sms_verdicts_total")

    def _await_result(self, collection, count):
        http, query = self._worker.http, {"collection": collection}
        if self._lane == "xml":
            wanted = (query | {"documents": count}).items()
            _soon(lambda: any(wanted <= c.items() for c in http.get("/v1/xml/collections").json()))
            return

        def status():
            return http.get(f"/v1/{self._lane}/status", params=query).json()

        _soon(lambda: status().get("items") == count)
        done = http.post(f"/v1/{self._lane}/run", params=query | {"wait": True}).json()
        assert done["run"] and not (done["running"] or done["error"]), done


def _soon(condition):
    """`eventually` looks too seldom for a time of this size."""
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(_POLL_SECONDS)
