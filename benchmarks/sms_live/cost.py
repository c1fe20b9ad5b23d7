"""What corrections and sender lists add to the time that a message takes."""

import time

import orjson

from benchmarks.report import table
from benchmarks.stream.messages import message
from siftstream import sms
from siftstream.sms.live.corrections import Correction, Corrections, Learner
from siftstream.sms.live.judge import Judge
from siftstream.sms.live.messages import Messages
from siftstream.sms.live.policy.entries import Entry
from siftstream.sms.live.policy.index import Policy
from siftstream.sms.live.scoring import Scorer

BATCH = 10_000
ROUNDS = 9
CAMPAIGN = "Hi, it is about the flat that you saw last week. Details: https://flats.example/"


def report(texts, reports):
    model = sms.Model.starter()
    learner, plain = Learner(model), Judge(Scorer(model))
    lists = Policy().changed(
        Entry("block", sender=(f"+4420794{n:05}",)).identified() for n in range(10_000)
    )
    # The opposite of the model's verdict, so that the correction decides every message.
    flipped = Correction(CAMPAIGN, not plain.judge(Messages.of_texts([CAMPAIGN])).spam[0])
    cases = [("10,000 listed senders", Judge(Scorer(model), lists), texts, "")]
    for count in (100, 5000, 25_000):
        corrections = [Correction(text, bool(spam)) for text, spam in reports[:count]] + [flipped]
        Corrections(learner, corrections)
        started = time.process_time()
        judge = Judge(Scorer(model, Corrections(learner, corrections)))
        rebuild = 1000 * (time.process_time() - started)
        cases.append((f"{count:,} corrections", judge, texts, rebuild))
    cases.append(("the same, and a correction decides every message", judge, [CAMPAIGN], ""))
    rows = []
    for name, judge, traffic, rebuild in cases:
        alone, loaded = _microseconds([plain, judge], traffic)
        row = {"state": name, "model alone, µs": alone, "added, µs": loaded - alone}
        rows.append(row | {"ms to take in a change": rebuild})
    table(f"Processor time for a message (least of {ROUNDS} batches of {BATCH:,})", rows)


def _microseconds(judges, traffic):
    seconds = [[] for _ in judges]
    for round_ in range(ROUNDS):
        batch = [orjson.loads(message(traffic, round_ * BATCH + n)) for n in range(BATCH)]
        for judge, times in zip(judges, seconds, strict=True):
            started = time.process_time()
            judge.judge(Messages.of(batch))
            times.append(time.process_time() - started)
    return [min(times) / BATCH * 1e6 for times in seconds]
