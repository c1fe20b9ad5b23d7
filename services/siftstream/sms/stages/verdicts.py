"""Puts judged records on their topics, and counts them."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from prometheus_client import Counter

from siftstream.runtime import Output, Record
from siftstream.sms import metrics
from siftstream.sms.live.judge import Judge, Judgement
from siftstream.sms.live.outcomes import RULINGS, SCORE_STEPS
from siftstream.sms.records import verdict_suffixes
from siftstream.verdicts.topics import SMS_HAM, SMS_SPAM


def deliver(
    records: Sequence[Record],
    bodies: Sequence[bytes],
    judge: Judge,
    judgement: Judgement,
    out: Output,
) -> None:
    """`bodies` are the records' values, opened."""
    queues = out.emitted[SMS_HAM], out.emitted[SMS_SPAM]
    closing = verdict_suffixes(judge.model.name, judge.model.threshold)
    for record, body, outcome, spam in zip(
        records, bodies, judgement.outcomes.tolist(), judgement.spam.tolist(), strict=True
    ):
        queues[spam].append((record.key, body + closing[outcome], record.headers))
    out.on_commit(partial(count, metrics.VERDICTS, judgement))


def count(verdicts: Counter, judgement: Judgement) -> None:
    spam, outcomes = int(judgement.spam.sum()), judgement.outcomes
    verdicts.labels("spam").inc(spam)
    verdicts.labels("ham").inc(len(outcomes) - spam)
    ruled = outcomes > SCORE_STEPS
    metrics.SCORES.observe(outcomes[~ruled] / SCORE_STEPS)
    for ruling, number in enumerate(np.bincount(outcomes[ruled] - SCORE_STEPS - 1).tolist()):
        metrics.OVERRIDES.labels(RULINGS[ruling][0]).inc(number)


def start_counting() -> None:
    """A series that is there from the start shows its first increase."""
    for label in ("ham", "spam"):
        for counter in (metrics.VERDICTS, metrics.CLASSIFIED, metrics.FEEDBACK):
            counter.labels(label)
    for reason, _ in RULINGS:
        metrics.OVERRIDES.labels(reason)
    for outcome in ("joined", "incomplete", "malformed"):
        metrics.PARTS.labels(outcome)
    metrics.SCORES.observe(np.empty(0))
