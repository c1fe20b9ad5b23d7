"""The speed from Kafka to Kafka with much shared state, beside that with none."""

import statistics

from benchmarks.report import table
from benchmarks.stream import measure
from siftstream.sms import policy_state, shared_state
from siftstream.sms.live.corrections import Correction
from siftstream.sms.live.policy.entries import Entry

BACKLOG = 1_000_000
ROUNDS = 3


def report(deployment, texts, reports):
    corrections = [Correction(text, bool(spam)) for text, spam in reports[:5000]]
    listings = [Entry("block", sender=(f"+4420794{n:05}",)).identified() for n in range(10_000)]
    loaded = {
        shared_state.CORRECTIONS: [shared_state.correction_record(c) for c in corrections],
        policy_state.POLICY: [policy_state.entry_record(each) for each in listings],
    }
    states = {"none": {}, "5,000 corrections and 10,000 listed senders": loaded}
    rates = {name: [] for name in states}
    for _ in range(ROUNDS):
        for name, state in states.items():
            with deployment() as site:
                _store(site, state)
                rates[name].append(measure.drain(site, measure.SMS_WORKER, texts, BACKLOG, 4).rate)
    plain = statistics.median(rates["none"])
    rows = [
        {"state": name, "share of the rate": f"{statistics.median(runs) / plain:.0%}"}
        for name, runs in rates.items()
    ]
    table(f"Draining a backlog (median of {ROUNDS})", rows)


def _store(site, state):
    producer = site.producer()
    for topic, records in state.items():
        site.create_topic(topic.name, 1, cleanup_policy="compact")
        for key, value in records:
            producer.produce(site.prefix + topic.name, value, key)
    producer.flush()
