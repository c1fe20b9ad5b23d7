"""A verdict comes from a sender list, or else a correction, or else the model."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from siftstream.sms.engine.calibration import probability
from siftstream.sms.engine.compiled import Flags, Floats
from siftstream.sms.engine.model import Model
from siftstream.sms.live.corrections import Corrections
from siftstream.sms.live.outcomes import FIRST_LIST_RULING, SCORE_STEPS
from siftstream.sms.live.senders import SenderLists


class Judgement(NamedTuple):
    """By text: the number of its `outcome`, the model's log-odds, and what corrections added."""

    outcomes: NDArray[np.intp]
    spam: Flags
    margins: Floats
    shifts: Floats

    def repeated(self, copies: Sequence[int]) -> "Judgement":
        columns: list[Any] = [column.repeat(copies) for column in self]
        return Judgement(*columns)


@dataclass(frozen=True)
class Judge:
    """It never changes, so a batch is judged by one model and one set of corrections."""

    model: Model
    corrections: Corrections | None = None
    lists: SenderLists = field(default_factory=lambda: SenderLists([]))

    def judge(self, texts: Sequence[str], senders: Sequence[object] = ()) -> Judgement:
        margins = self.model.margins(texts)
        if self.corrections:
            shifts, decided = self.corrections.apply(texts, margins)
        else:
            shifts, decided = np.zeros(len(texts)), np.zeros(len(texts), np.uint8)
        steps = np.rint(probability(margins + shifts) * SCORE_STEPS).astype(np.intp)
        outcomes = np.where(decided, SCORE_STEPS + decided.astype(np.intp), steps)
        for place, blocked in self.lists.listed(senders):
            outcomes[place] = FIRST_LIST_RULING + blocked
        ruled_spam = (outcomes - SCORE_STEPS) % 2 == 0
        spam = np.where(
            outcomes > SCORE_STEPS, ruled_spam, steps / SCORE_STEPS >= self.model.threshold
        )
        return Judgement(outcomes, spam, margins, shifts)
