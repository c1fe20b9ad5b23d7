"""Simulated attacks among real texts: when each is raised, and what watching costs."""

import random
import time

from benchmarks.report import table
from siftstream.runtime import Output
from tests.sms.incidents import traffic
from tests.sms.incidents.traffic import FARMS, HARMLESS, PUMPING, START, Stage

BACKGROUND, PEOPLE, BATCH = 100_000, 20_000, 10_000


def report(texts, seed=7):
    generator, rows = random.Random(seed), []
    background = _background(generator, texts)
    for kind, scenarios in (("SIM farm", FARMS), ("pumping", PUMPING), ("none", HARMLESS)):
        for name, scenario in scenarios.items():
            attack, stage = scenario(generator), Stage()
            seconds = attack[-1]["time"] - START
            others = [m | {"time": START + seconds * m["time"]} for m in background]
            merged = sorted(attack + others, key=lambda message: message["time"])
            found = stage.feed(merged, 1 if seconds < 1000 else 60)
            row = {"attack": kind, "traffic": name, "seconds": round(seconds)}
            raised = round(stage.raised[0] - START) if found else ""
            rows.append(row | {"incidents": len(found), "raised after, s": raised})
    table(f"Each among {BACKGROUND:,} other messages", rows)
    table("Processor time for a message", [_cost([m | {"time": START} for m in background])])


def _background(generator, texts):
    """Half are codes. The rest are real texts, between people picked at random."""
    people = [traffic.number(generator) for _ in range(PEOPLE)]
    messages = traffic.codes(generator, BACKGROUND, 1, ["Shop", "Taxi", "Bank24"])
    for message in messages[::2]:
        sender, recipient = generator.sample(people, 2)
        message |= {"sender": sender, "recipient": recipient, "text": generator.choice(texts)}
    return [message | {"time": n / BACKGROUND} for n, message in enumerate(messages)]


def _cost(messages):
    batches = [traffic.summarised(messages[n : n + BATCH]) for n in range(0, BACKGROUND, BATCH)]
    stage, started = Stage(), time.process_time()
    records = [traffic.observed(*batch) for batch in batches]
    written = time.process_time()
    for start in range(0, len(records), 5):
        stage.watchman.process(records[start : start + 5], Output(now=START))
    spent = {
        "in the filter, µs": written - started,
        "in the stage, µs": time.process_time() - written,
    }
    return {name: seconds / BACKGROUND * 1e6 for name, seconds in spent.items()}
