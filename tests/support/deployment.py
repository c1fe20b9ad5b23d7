"""Real worker processes, seen through confluent-kafka as an independent client."""

import json
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path

import httpx
import psutil
from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    ConsumerGroupTopicPartitions,
    KafkaError,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, NewTopic, OffsetSpec
from prometheus_client.parser import text_string_to_metric_families

from siftstream.broker.ports import free_port

ROOT = Path(__file__).parents[2]
SIFTSTREAM = (sys.executable, "-m", "siftstream.app")


def siftstream(*arguments, check=True, **options):
    """Run the command as a user would."""
    options = {"capture_output": True, "text": True, "timeout": 240} | options
    result = subprocess.run([*SIFTSTREAM, *map(str, arguments)], check=False, **options)
    assert not check or result.returncode == 0, result.stderr
    return result


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def eventually(condition, seconds=90):
    """Wait for a true value and return it. The limit is no speed target; it only ends a hang."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still {value!r} after {seconds} s"
        time.sleep(0.05)
    return value


def is_gone(process):
    """An orphan that nothing has reaped yet runs no more."""
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Worker:
    def __init__(self, command, folder, environment=None):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, timeout=60, trust_env=False)
        self._log = folder / f"worker-{self.port}.log"
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [*map(str, command), "--port", str(self.port)],
                stdout=log, stderr=log, cwd=ROOT, env=environment,
            )  # fmt: skip

    def log(self):
        return self._log.read_text()

    def readiness(self):
        assert self.process.poll() is None, self.log()
        try:
            return self.http.get("/readyz").json()
        except httpx.TransportError:
            return {"ready": False, "problems": {}}

    def wait_until_ready(self):
        eventually(lambda: self.readiness()["ready"], 240)
        return self

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.http.get("/metrics").text)
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        self.http.close()
        return self.process.wait(60)


class Deployment:
    def __init__(self, brokers, prefix, folder):
        self.brokers, self.prefix, self.folder = brokers, prefix, folder
        self.flags = ("--brokers", brokers, "--prefix", prefix)
        self.workers = []
        self._config = {"bootstrap.servers": brokers, "log_level": 0}
        self.admin = AdminClient(self._config)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for worker in self.workers:
            worker.stop(signal.SIGKILL)
        if not self.prefix:
            return
        ours = [name for name in self.admin.list_topics().topics if name.startswith(self.prefix)]
        for deletion in self.admin.delete_topics(ours).values() if ours else ():
            deletion.exception()

    def start(self, *flags, command=(*SIFTSTREAM, "serve"), ready=True, environment=None):
        """Start a worker: `deployment.start("--lanes", "xml")`."""
        worker = Worker([*command, *self.flags, *flags], self.folder, environment)
        self.workers.append(worker)
        return worker.wait_until_ready() if ready else worker

    def run(self, *arguments, **options):
        """Run a command that talks to Kafka, such as `send`."""
        return siftstream(*arguments, *self.flags, **options)

    def create_topic(self, topic, partitions, **config):
        config = {name.replace("_", "."): str(value) for name, value in config.items()}
        new = NewTopic(self.prefix + topic, partitions, config=config)
        self.admin.create_topics([new])[new.topic].result()
        eventually(lambda: new.topic in self.admin.list_topics().topics)

    def producer(self, **config):
        config = {name.replace("_", "."): value for name, value in config.items()}
        defaults = {"enable.idempotence": True, "message.max.bytes": 60_000_000}
        return Producer(self._config | defaults | config)

    def send(self, topic, values, **options):
        """Dictionaries go as JSON, anything else as it is; all to partition 0 by default."""
        producer, failures = self.producer(), []
        options = {"partition": 0} | options
        for value in values:
            content = json.dumps(value).encode() if isinstance(value, dict) else value
            producer.produce(
                self.prefix + topic, content, on_delivery=lambda e, _: failures.append(e), **options
            )
            if len(producer) > 50_000:
                producer.flush()
        producer.flush()
        assert not any(failures), failures

    def consumer(self, *topics, **config):
        """Reads committed records from the start of these topics."""
        defaults = {
            "group.id": uuid.uuid4().hex,
            "enable.auto.commit": False,
            "isolation.level": "read_committed",
            "fetch.wait.max.ms": 50,
            "fetch.queue.backoff.ms": 10,
        }
        consumer = Consumer(self._config | defaults | config)
        known = consumer.list_topics(timeout=60).topics
        consumer.assign(
            [
                TopicPartition(self.prefix + topic, number, OFFSET_BEGINNING)
                for topic in topics
                for number in known[self.prefix + topic].partitions
            ]
        )
        return consumer

    def messages(self, *topics, at_least=0, seconds=120):
        """Every committed message, once there are `at_least` that many; so extras show too."""
        consumer = self.consumer(*topics, **{"enable.partition.eof": True})
        count, unfinished = 0, {(p.topic, p.partition) for p in consumer.assignment()}
        deadline = time.monotonic() + seconds
        try:
            while unfinished or count < at_least:
                assert time.monotonic() < deadline, f"{count} of {at_least} on {topics}"
                for message in consumer.consume(10_000, 0.05):
                    place = message.topic(), message.partition()
                    if message.error() is None:
                        yield message
                        count += 1
                        unfinished.add(place)
                    elif message.error().code() == KafkaError._PARTITION_EOF:
                        unfinished.discard(place)
        finally:
            consumer.close()

    def read(self, *topics, **options):
        return list(self.messages(*topics, **options))

    def backlog(self, lane, topic, partitions):
        """How far a lane's committed offsets are from a topic's end, as a lag exporter sees it."""
        places = [TopicPartition(self.prefix + topic, number) for number in range(partitions)]
        self.admin.list_topics(self.prefix + topic, timeout=60)
        ends = self.admin.list_offsets(dict.fromkeys(places, OffsetSpec.latest()))
        group = ConsumerGroupTopicPartitions(f"{self.prefix}siftstream-{lane}", places)
        [committed] = self.admin.list_consumer_group_offsets([group]).values()
        return sum(end.result().offset for end in ends.values()) - sum(
            max(0, place.offset) for place in committed.result().topic_partitions
        )

    def read_json(self, *topics, **options):
        return [json.loads(m.value()) for m in self.read(*topics, **options) if m.value()]

    def dead_letters(self, at_least=0):
        """Each letter's headers as text, with its `key` and `value` as bytes."""
        return [
            {name: value.decode() for name, value in reversed(message.headers())}
            | {"key": message.key(), "value": message.value()}
            for message in self.read("dead-letters", at_least=at_least)
        ]
