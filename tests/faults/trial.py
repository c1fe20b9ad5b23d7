"""Three brokers and three workers under load on every lane, with one fault after another."""

import itertools
import os
import random
import signal
import time
from contextlib import suppress
from functools import partial

import httpx
import psutil
from confluent_kafka import KafkaException

from siftstream.broker.embedded import EmbeddedKafka
from siftstream.kafka.groups import SESSION_SECONDS
from tests.faults import audit
from tests.faults.traffic import PARTITIONS, SHARES, Sender, records
from tests.support.deployment import Deployment, eventually

_SCHEDULES = {f"SIFTSTREAM_{lane}_INTERVAL": "45" for lane in ("DOCS", "GRAPH", "RULES")}


def freeze(process, seconds):
    process.send_signal(signal.SIGSTOP)
    try:
        time.sleep(seconds)
    finally:
        process.send_signal(signal.SIGCONT)


class Trial:
    def __init__(self, kafka, site, seed, outage_seconds):
        self.kafka, self.site, self.outage_seconds = kafka, site, outage_seconds
        self.chance = random.Random(seed)
        self.workers = []

    def add_worker(self):
        self.workers.append(self.site.start(ready=False, environment=os.environ | _SCHEDULES))

    def take_worker(self):
        return self.workers.pop(self.chance.randrange(len(self.workers)))

    def kill_a_worker(self):
        self.take_worker().stop(signal.SIGKILL)
        self.add_worker()

    def freeze_a_worker(self):
        freeze(self.chance.choice(self.workers).process, SESSION_SECONDS + 2)

    def replace_a_worker(self):
        leaving = self.take_worker()
        self.add_worker()
        self.workers[-1].wait_until_ready()
        assert leaving.stop() == 0

    def pick_a_leader(self):
        topic = self.site.prefix + "sms.inbound"
        partitions = self.site.admin.list_topics(topic).topics[topic].partitions
        return self.kafka.nodes[self.chance.choice(list(partitions.values())).leader]

    def kill_a_leader(self):
        node = self.pick_a_leader()
        node.stop(signal.SIGKILL)
        time.sleep(3)
        self.kafka.start(node)

    def freeze_a_leader(self):
        freeze(self.pick_a_leader()._process, self.outage_seconds)

    def kill_a_periodic_child(self):
        def killed():
            with suppress(httpx.TransportError):
                self.workers[0].http.post("/v1/graph/run", params={"collection": "c0"})
            time.sleep(0.3)
            children = [c for w in self.workers for c in psutil.Process(w.process.pid).children()]
            for child in children:
                with suppress(psutil.NoSuchProcess):
                    child.kill()
            return children

        eventually(killed)

    def stop_all_brokers(self):
        for node in self.kafka.nodes:
            node.stop(signal.SIGKILL)
        time.sleep(self.outage_seconds)
        self.kafka.start(*self.kafka.nodes)

    def schedule(self, count):
        """Every kind in turn; the two long ones come once in every 25 faults."""
        usual = itertools.cycle(
            [
                self.kill_a_worker,
                self.freeze_a_worker,
                self.kill_a_leader,
                self.kill_a_periodic_child,
                self.replace_a_worker,
            ]
        )
        long = {5: self.stop_all_brokers, 15: self.freeze_a_leader}
        return [long.get(n % 25) or next(usual) for n in range(count)]

    def wait_until_ready(self):
        for worker in self.workers:
            worker.wait_until_ready()


def run_trial(folder, faults, count, seed=0, outage_seconds=60):
    with EmbeddedKafka(folder / "kafka", size=3) as kafka:
        with Deployment(kafka.address, "", folder) as site:
            eventually(lambda: len(site.admin.list_topics(timeout=60).brokers) == 3)
            trial = Trial(kafka, site, seed, outage_seconds)
            for _ in range(3):
                trial.add_worker()
            trial.wait_until_ready()
            sender, share = Sender(site, records(count), rationed=True), count / faults
            sender.start()
            for number, fault in enumerate(trial.schedule(faults), 1):
                # Each fault strikes while records are in flight, however long the others took.
                sender.ration((number - 1) * share, share)
                time.sleep(1)
                started = time.monotonic()
                fault()
                trial.wait_until_ready()
                print(f"{number}. {fault.__name__}: {time.monotonic() - started:.0f} s", flush=True)
            sender.finish()
            _wait_until_drained(site)
            trial.wait_until_ready()
            audit.check_sms(site, count)
            audit.check_periodic_results(site, trial.workers[0])
            disturbed = audit.stored(site, trial.workers[0])
        with Deployment(kafka.address, "calm.", folder) as site:
            worker = site.start("--lanes", "xml,docs,graph,rules")
            Sender(site, (r for r in records(count) if r[0] != "sms.inbound")).run()
            _wait_until_drained(site)
            for name, undisturbed in audit.stored(site, worker).items():
                assert disturbed[name] == undisturbed, f"{name} differ from an undisturbed run's"
    print(f"{faults} faults, {count:,} records: none lost, none twice, state equal.")


def _wait_until_drained(site):
    def is_drained(lane, topic):
        # The client's metadata may still be that of an outage.
        with suppress(KafkaException):
            return site.backlog(lane, topic, PARTITIONS) == 0

    for lane, topic in ((topic.partition(".")[0], topic) for topic in SHARES):
        for stage in [topic] if lane == "sms" else [topic, f"siftstream.{lane}.work"]:
            eventually(partial(is_drained, lane, stage), 600)
