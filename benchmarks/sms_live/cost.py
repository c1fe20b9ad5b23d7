"""What history, its summaries and corrections add to the time that a message takes."""

import time
from dataclasses import replace

import orjson

from benchmarks.report import table
from benchmarks.stream.messages import message
from siftstream import sms
from siftstream.runtime import Output
from siftstream.sms.live.corrections import Correction, Learner
from siftstream.sms.live.judge import Judge
from siftstream.sms.live.memory import Memory
from siftstream.sms.live.messages import Messages
from siftstream.sms.live.scoring import Scorer
from siftstream.sms.shared_state import read_history
from siftstream.sms.stages.history import SUMMARIES, Historian
from siftstream.sms.summary import add_summary

BATCH = 10_000
ROUNDS = 9
CAMPAIGN = "Hi, it is about the flat that you saw last week. Details: https://flats.example/"


def report(texts, reports):
    learner = Learner(sms.Model.starter())
    plain = Scorer(learner.model)
    rows = [{"what": name, "µs": cost} for name, cost in _history(plain, texts).items()]
    # The opposite of the model's verdict, so that the correction decides every message.
    flipped = Correction(CAMPAIGN, not Judge(plain).judge(Messages.of_texts([CAMPAIGN])).spam[0])
    for count in (100, 5000, 25_000):
        corrections = [Correction(text, bool(spam)) for text, spam in reports[:count]] + [flipped]
        plain.taught(learner, corrections)
        seconds, scorer = _timed(plain.taught, learner, corrections)
        row = {"what": f"{count:,} corrections", "µs": _added(plain, scorer, texts)}
        rows.append(row | {"ms to take in a change": 1000 * seconds})
    decided = _added(plain, scorer, [CAMPAIGN])
    rows.append({"what": "the same, and one decides every message", "µs": decided})
    rows = [row | {"ms to take in a change": row.get("ms to take in a change", "")} for row in rows]
    table(f"Processor time for a message (least of {ROUNDS} batches of {BATCH:,})", rows)


def _batches(texts):
    """Every message has a sender of its own."""
    for start in range(0, ROUNDS * BATCH, BATCH):
        values = [message(texts, n, sender=f"+447{n:09}") for n in range(start, start + BATCH)]
        yield [orjson.loads(value) for value in values], [value[:-1] for value in values]


def _timed(function, *arguments):
    started = time.process_time()
    result = function(*arguments)
    return time.process_time() - started, result


def _least(rounds):
    return [min(seconds) / BATCH * 1e6 for seconds in zip(*rounds, strict=True)]


def _added(plain, scorer, texts):
    alone, loaded = _least(
        [_timed(each.score, Messages.of(records))[0] for each in (plain, scorer)]
        for records, _ in _batches(texts)
    )
    return loaded - alone


def _history(plain, texts):
    stage, memory, rounds = Historian(), Memory.empty(), []
    stage.restore({})
    judge = Judge(replace(plain, memory=memory))
    for records, bodies in _batches(texts):
        messages, out, stored = Messages.of(records, time.time()), Output(), Output()
        model, _ = _timed(plain.model.margins, messages.texts)
        finding, _ = _timed(getattr, messages, "found")
        scoring, _ = _timed(judge.scorer.score, messages)
        summing, _ = _timed(add_summary, messages, bodies, judge.judge(messages), out)
        keeping, _ = _timed(stage.process, out.forwarded[SUMMARIES], stored)
        pages = filter(None, stored.state.values())
        loading = sum(_timed(memory.load, read_history(page))[0] for page in pages)
        rounds.append((model, finding, scoring, summing, keeping + loading))
    model, finding, scoring, summing, keeping = _least(rounds)
    return {
        "the model alone": model,
        "finding links and numbers, which the policy shares": finding,
        "looking history up": scoring - model,
        "the summary and the sample": summing,
        "keeping history, behind the filter": keeping,
    }
