"""The filter on the stream: `sms.inbound` in, `sms.ham` and `sms.spam` out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from siftstream.metrics import sms as metrics
from siftstream.sms.engine.model import Model
from siftstream.sms.records import MAX_RECORD_BYTES, SCORE_STEPS, endings, opened, parse_message
from siftstream.sms.settings import Settings
from siftstream.stream import Lane, Output, Processor, Record, Refused, Stage
from siftstream.topics import SMS_HAM, SMS_INBOUND, SMS_SPAM


@dataclass(frozen=True, kw_only=True)
class SmsLane(Lane):
    model: Model
    threshold: float


def build(settings: Settings) -> SmsLane:
    model = Model.load(settings.sms_model) if settings.sms_model else Model.starter()
    threshold = model.threshold if settings.sms_threshold is None else settings.sms_threshold
    spam_filter = Filter(model, threshold)
    for verdict in ("ham", "spam"):
        metrics.VERDICTS.labels(verdict)
    stage = Stage(SMS_INBOUND, lambda: spam_filter, b'{"text":"Hi"}', None, MAX_RECORD_BYTES)
    return SmsLane(
        name="sms", stages=[stage], outputs=[SMS_HAM, SMS_SPAM], model=model, threshold=threshold
    )


class Filter(Processor):
    def __init__(self, model: Model, threshold: float) -> None:
        self._model, self._threshold = model, threshold
        self._endings = endings(model.name, threshold)

    def process(self, records: Sequence[Record], out: Output) -> None:
        accepted, texts, bodies = [], [], []
        for record in records:
            value = record.value
            try:
                fields = parse_message(value)
            except Refused as refusal:
                out.reject(record, refusal)
                continue
            accepted.append(record)
            texts.append(fields["text"])
            bodies.append(opened(value or b"", fields))
        steps = np.rint(self._model.score(texts) * SCORE_STEPS).astype(np.intp)
        scores = steps / SCORE_STEPS
        is_spam = scores >= self._threshold
        queues, closing = (out.emitted[SMS_HAM], out.emitted[SMS_SPAM]), self._endings
        for record, body, step, spam in zip(
            accepted, bodies, steps.tolist(), is_spam.tolist(), strict=True
        ):
            queues[spam].append((record.key, body + closing[step], record.headers))
        out.on_commit(partial(_count, scores, int(is_spam.sum())))


def _count(scores: NDArray[np.float64], spam: int) -> None:
    metrics.VERDICTS.labels("spam").inc(spam)
    metrics.VERDICTS.labels("ham").inc(len(scores) - spam)
    metrics.SCORES.observe(scores)
