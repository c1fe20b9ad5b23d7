"""What the stages behind the filter learn of each batch: a summary of all, and a sample."""

import threading
import time
from collections.abc import Callable
from itertools import islice

import msgspec
import numpy as np

from siftstream.runtime import Forwarded, Output
from siftstream.sms.engine.compiled import Flags
from siftstream.sms.live.history import Standing
from siftstream.sms.live.incidents.observations import observations_of
from siftstream.sms.live.judge import Judgement
from siftstream.sms.live.messages import Messages, name_of
from siftstream.sms.live.outcomes import label_of
from siftstream.sms.live.summaries import Summary
from siftstream.sms.records import parse_fields
from siftstream.sms.stages.history import SUMMARIES
from siftstream.sms.stages.incidents import OBSERVED
from siftstream.verdicts.sample import MAX_SAMPLED_CHARACTERS, SMS_SAMPLE, Sampled
from siftstream.verdicts.sampling import Allowance

# Of each verdict, on each worker.
_BURST, _A_SECOND = 5000, 200
_LONGEST_NAME, _MOST_FIELDS = 200, 50


class Sampler:
    """Takes every message until there are too many. Threads can share it."""

    def __init__(self) -> None:
        self._allowances = [Allowance(_BURST, _A_SECOND) for _ in ("ham", "spam")]
        self._random, self._lock = np.random.default_rng(), threading.Lock()

    def choose(self, spam: Flags, eligible: Flags) -> list[tuple[int, float]]:
        """Places in order, each with the number of messages that it stands for."""
        chosen = []
        for verdict, allowance in enumerate(self._allowances):
            places = np.flatnonzero((spam == verdict) & eligible)
            if total := len(places):
                with self._lock:
                    # At least one, so that the weights add up to the traffic.
                    count = max(1, allowance.take(total, time.monotonic()))
                    if count < total:
                        places = self._random.choice(places, count, replace=False, shuffle=False)
                chosen += [(place, total / count) for place in places.tolist()]
        return sorted(chosen)


_sampler = Sampler()


def add_summary(
    messages: Messages,
    body_at: Callable[[int], bytes],
    judgement: Judgement,
    region: str | None,
    out: Output,
) -> None:
    """What it emits and forwards is written with the verdicts."""
    if any(messages.senders) or any(messages.recipients):
        summary, now = Summary.of(messages, judgement), int(out.now * 1000)
        values = {SUMMARIES: summary.to_bytes()}
        if any(messages.recipients):
            settled = judgement.scores.standings == Standing.SETTLED
            values[OBSERVED] = observations_of(messages, summary, settled)
        for topic, value in values.items():
            out.forwarded[topic].append(Forwarded("", None, value, [], now, topic.name, 0, 0))
    for place, weight in _sampler.choose(judgement.spam, ~messages.binary):
        out.emit(
            SMS_SAMPLE, None, _sampled(messages, body_at(place), judgement, region, place, weight)
        )


def _sampled(
    messages: Messages,
    body: bytes,
    judgement: Judgement,
    region: str | None,
    place: int,
    weight: float,
) -> bytes:
    outcome, fields = judgement.outcome(place), parse_fields(body + b"}")
    names = {
        "id": name_of(fields.get("id")),
        "sender": messages.senders[place],
        "recipient": messages.recipients[place],
        "customer": messages.customers[place],
    }
    others = (
        (_encodable(name), _encodable(value[:_LONGEST_NAME]) if type(value) is str else value)
        for name, value in fields.items()
        if name != "text" and name not in names and type(value) in (str, int, float, bool)
    )
    sampled = Sampled(
        _encodable(messages.texts[place][:MAX_SAMPLED_CHARACTERS]),
        label_of(judgement.spam[place]),
        weight,
        float(messages.times[place]),
        **{field: _encodable(name[:_LONGEST_NAME]) for field, name in names.items()},
        score=outcome.score,
        model=judgement.model,
        reason=outcome.reason,
        region=region,
        fields=dict(islice(others, _MOST_FIELDS)),
    )
    return msgspec.json.encode(sampled)


def _encodable(text: str) -> str:
    """A message that was cut in two may hold half an emoji."""
    return text if text.isascii() else text.encode(errors="replace").decode()
