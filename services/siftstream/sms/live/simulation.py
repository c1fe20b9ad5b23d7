"""Runs a log through the whole filter, with the stream's summaries and memory but no Kafka."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from siftstream.sms.engine.compiled import Floats, Ints
from siftstream.sms.live.history import remember
from siftstream.sms.live.judge import Judge, Judgement
from siftstream.sms.live.memory import Memory, days_of
from siftstream.sms.live.messages import Messages
from siftstream.sms.live.parts import joint_texts
from siftstream.sms.live.scoring import Scores
from siftstream.sms.live.summaries import Summary

_BATCH = 20_000


def simulate(judge: Judge, records: Sequence[Mapping[str, Any]], times: Floats) -> Judgement:
    """Judges in order of time, from an empty history, and answers in the records' order."""
    memory, order = Memory.empty(), np.argsort(times, kind="stable")
    judge, texts = replace(judge, scorer=replace(judge.scorer, memory=memory)), joint_texts(records)
    judgements = []
    for batch in _batches(order, times):
        places = batch.tolist()
        messages = Messages.of(
            [records[n] for n in places], times[batch], [texts[n] for n in places]
        )
        judgements.append(judge.judge(messages))
        remember(memory, *Summary.of(messages, judgements[-1]))
    model, scores, *columns = Judgement.joined(judgements)
    back = np.argsort(order)
    arrays: list[Any] = [*scores, *columns]
    reordered = [array[back] for array in arrays]
    return Judgement(model, Scores(*reordered[: len(scores)]), *reordered[len(scores) :])


def _batches(order: Ints, times: Floats) -> Iterator[Ints]:
    """History tells only of earlier days, so a day's messages can be judged together."""
    for day in np.split(order, np.flatnonzero(np.diff(days_of(times[order]))) + 1):
        yield from np.array_split(day, len(day) // _BATCH + 1)
