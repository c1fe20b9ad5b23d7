"""Puts judged records on their topics, and counts them."""

from collections.abc import Callable
from functools import partial

import numpy as np
from prometheus_client import Counter

from siftstream.kafka.frames import Frames
from siftstream.kafka.relaying import Relay
from siftstream.runtime import Output
from siftstream.sms import metrics
from siftstream.sms.firewall import Firewall
from siftstream.sms.live.judge import Judgement
from siftstream.sms.live.messages import Messages
from siftstream.sms.live.outcomes import SCORE_STEPS, Reason
from siftstream.sms.records import closings
from siftstream.sms.summary import add_summary
from siftstream.verdicts.topics import SMS_HAM, SMS_SPAM

_OVERRIDES = [reason for reason in Reason if reason != Reason.SCORE]


def deliver(firewall: Firewall, opened: Frames, messages: Messages, out: Output) -> None:
    """Judge records of the stream, whose values lack their closing brace."""
    judgement = firewall.judge.judge(messages)
    endings, blocked = closings(judgement), judgement.blocked
    for topic, chosen in (SMS_HAM, ~blocked), (SMS_SPAM, blocked):
        if chosen.any():
            out.relayed.append((topic, Relay(opened[chosen], endings[chosen].tolist())))
    out.on_commit(partial(count, metrics.VERDICTS, judgement))
    summarise(firewall, messages, opened.value, judgement, out)


def summarise(
    firewall: Firewall,
    messages: Messages,
    body_at: Callable[[int], bytes],
    judgement: Judgement,
    out: Output,
) -> None:
    """Every verdict passes here once, whether streamed or inline."""
    if len(messages):
        out.on_commit(partial(_count_reasons, judgement))
        out.on_commit(partial(firewall.tallies.count, messages.customers, judgement))
        add_summary(messages, body_at, judgement, firewall.policy.region, out)


def count(verdicts: Counter, judgement: Judgement) -> None:
    blocked = int(np.count_nonzero(judgement.blocked))
    verdicts.labels("spam").inc(blocked)
    verdicts.labels("ham").inc(len(judgement.spam) - blocked)


def _count_reasons(judgement: Judgement) -> None:
    metrics.SCORES.observe(judgement.steps[judgement.reasons == Reason.SCORE] / SCORE_STEPS)
    numbers = np.bincount(judgement.reasons, minlength=len(Reason)).tolist()
    for reason in _OVERRIDES:
        metrics.OVERRIDES.labels(reason.name.lower()).inc(numbers[reason])


def start_counting() -> None:
    """A series that is there from the start shows its first increase."""
    for label in ("ham", "spam"):
        for counter in (metrics.VERDICTS, metrics.CLASSIFIED, metrics.FEEDBACK):
            counter.labels(label)
    for reason in _OVERRIDES:
        metrics.OVERRIDES.labels(reason.name.lower())
    for outcome in ("joined", "incomplete", "malformed"):
        metrics.PARTS.labels(outcome)
    metrics.SCORES.observe(np.empty(0))
