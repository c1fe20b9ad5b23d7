"""What each kind of entry adds to the processor time that a message takes."""

import random
import re
import time

import orjson

from benchmarks.report import table
from benchmarks.stream.messages import message
from siftstream.sms.live.messages import Messages
from tests.sms.policy.entries import entries, judge_with

BATCH = 10_000
ROUNDS = 7
SCAMS = ["redelivery fee", "unpaid toll", "account locked", "crypto fund", "tax refund"]
POLICIES = {
    "100,000 domains": [{"domain": f"d{n}.example"} for n in range(100_000)],
    "10,000 senders": [{"sender": f"+4420794{n:05}"} for n in range(10_000)],
    "1,000 recipient prefixes": [{"recipient_prefix": f"+23480{n:03}"} for n in range(1000)],
    "100 patterns": [{"pattern": rf"{s}.*{n}\b"} for s in SCAMS for n in range(20)],
    "a prefix that blocks every message": [{"sender_prefix": "+44"}],
}


def report(texts):
    rows = []
    for name, drafts in (POLICIES | _template_policies(texts)).items():
        judge, one_more = judge_with(*drafts), entries(drafts[0] | {"rate": 5})
        started = time.process_time()
        judge.policy.changed(one_more)
        change = 1000 * (time.process_time() - started)
        alone, loaded = _microseconds([judge_with(), judge], texts)
        row = {"policy": name, "no policy, µs": alone, "added, µs": loaded - alone}
        rows.append(row | {"ms to take in a change": change})
    table(f"Processor time for a message (least of {ROUNDS} batches of {BATCH:,})", rows)


def _template_policies(texts):
    """Long texts of the traffic itself: unlike each other, and full of its common words."""
    long = sorted({text for text in texts if len(re.findall(r" [a-z]+(?= )", text)) >= 10})
    drafts = [{"template": text} for text in random.Random(0).sample(long, 1000)]
    return {f"{count:,} templates": drafts[:count] for count in (5, 100, 1000)}


def _microseconds(judges, texts):
    seconds = [[] for _ in judges]
    for round_ in range(ROUNDS):
        batch = [orjson.loads(message(texts, round_ * BATCH + n)) for n in range(BATCH)]
        for judge, times in zip(judges, seconds, strict=True):
            started, messages = time.process_time(), Messages.of(batch)
            # A worker finds links and numbers in any case, for the senders' history.
            len(messages.found)
            judge.judge(messages)
            times.append(time.process_time() - started)
    return [min(times) / BATCH * 1e6 for times in seconds]
