"""Three brokers and three workers under load on every lane, with one fault after another."""

import itertools
import os
import random
import signal
import time
from contextlib import suppress

import httpx
import psutil
from confluent_kafka.admin import ConfigResource

from siftstream.broker.embedded import EmbeddedKafka
from siftstream.kafka.groups import SESSION_SECONDS
from tests.faults import audit, firewall
from tests.faults.traffic import Sender, records
from tests.support.burst import statuses_at_once
from tests.support.deployment import Deployment, eventually
from tests.support.quotas import quota

_BURST = 2000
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
        self.workers, self.submitted = [], []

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

    def set_a_quota(self):
        with quota(self.kafka.address, consumer_byte_rate=2**20, producer_byte_rate=2**20):
            time.sleep(self.outage_seconds / 2)

    def send_a_burst(self):
        ids = [f"burst-{len(self.submitted) + number}" for number in range(_BURST)]
        posts = [("/v1/sms", {"json": {"id": each, "text": "On my way"}}) for each in ids]
        assert statuses_at_once(self.workers[0].url, "POST", posts) == [200] * _BURST
        self.submitted += ids

    def start_with_a_broker_down(self):
        """The topics must be as safe as if it were up."""
        self.kafka.nodes[2].stop()
        for _ in range(3):
            self.add_worker()
        self.wait_until_ready()
        topics = self.site.admin.list_topics(timeout=60).topics
        assert {len(it.replicas) for name in topics for it in topics[name].partitions.values()} == {
            3
        }
        [config] = self.site.admin.describe_configs([ConfigResource("topic", "sms.ham")]).values()
        assert config.result()["min.insync.replicas"].value == "2"
        self.kafka.start(self.kafka.nodes[2])
        eventually(self.all_replicas_are_in_sync)

    def all_replicas_are_in_sync(self):
        topics = self.site.admin.list_topics(timeout=60).topics.values()
        return all(len(it.isrs) == 3 for topic in topics for it in topic.partitions.values())

    def schedule(self, count):
        """Every kind in turn; the four long ones come once in every 25 faults."""
        usual = itertools.cycle(
            [
                self.kill_a_worker,
                self.freeze_a_worker,
                self.kill_a_leader,
                self.kill_a_periodic_child,
                self.replace_a_worker,
            ]
        )
        long = {
            5: self.stop_all_brokers,
            10: self.set_a_quota,
            15: self.freeze_a_leader,
            20: self.send_a_burst,
        }
        return [long.get(n % 25) or next(usual) for n in range(count)]

    def wait_until_ready(self):
        for worker in self.workers:
            worker.wait_until_ready()


def run_trial(folder, faults, count, seed=0, outage_seconds=60):
    with EmbeddedKafka(folder / "kafka", size=3) as kafka:
        with Deployment(kafka.address, "", folder) as site:
            eventually(lambda: len(site.admin.list_topics(timeout=60).brokers) == 3)
            trial = Trial(kafka, site, seed, outage_seconds)
            trial.start_with_a_broker_down()
            operator = firewall.Operator(trial.workers)
            sender, share = Sender(site, records(count), rationed=True), count / faults
            sender.start()
            for number, fault in enumerate(trial.schedule(faults), 1):
                # Each fault strikes while records are in flight, however long the others took.
                sender.ration((number - 1) * share, share)
                time.sleep(1)
                started = time.monotonic()
                fault()
                trial.wait_until_ready()
                operator.answer_a_question(trial.workers[-1])
                print(f"{number}. {fault.__name__}: {time.monotonic() - started:.0f} s", flush=True)
            sender.finish()
            audit.wait_until_drained(site)
            trial.wait_until_ready()
            audit.check_sms(site, count, trial.submitted)
            operator.check(site, trial.workers)
            assert site.dead_letters() == []
            audit.check_periodic_results(site, trial.workers[0])
            disturbed = audit.stored(site, trial.workers[0])
        with Deployment(kafka.address, "calm.", folder) as site:
            audit.check_state_equals_undisturbed(site, count, disturbed)
    print(f"{faults} faults, {count:,} records: none lost, none twice, state equal.")
