"""A verdict comes from a sender list, or else a correction, or else the model."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from siftstream.sms.engine.calibration import probability
from siftstream.sms.engine.compiled import Flags, Floats
from siftstream.sms.engine.model import Model
from siftstream.sms.live.corrections import Corrections
from siftstream.sms.live.senders import SenderLists

SCORE_STEPS = 10_000
# What overrules a score, and whether it says spam. These are the outcomes after the last step.
RULINGS = (("correction", False), ("correction", True), ("allow_list", False), ("block_list", True))
OUTCOMES = SCORE_STEPS + 1 + len(RULINGS)
_FIRST_LIST_RULING = SCORE_STEPS + 3


class Outcome(NamedTuple):
    verdict: str
    score: float
    reason: str | None


class Judgement(NamedTuple):
    """By text: the number of its `outcome`, the model's log-odds, and what corrections added."""

    outcomes: NDArray[np.intp]
    spam: Flags
    margins: Floats
    shifts: Floats


def outcome(number: int, threshold: float) -> Outcome:
    if number > SCORE_STEPS:
        reason, spam = RULINGS[number - SCORE_STEPS - 1]
        return Outcome("spam" if spam else "ham", float(spam), reason)
    score = number / SCORE_STEPS
    return Outcome("spam" if score >= threshold else "ham", score, None)


@dataclass(frozen=True)
class Judge:
    """It never changes, so a batch is judged by one model and one set of corrections."""

    model: Model
    threshold: float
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
            outcomes[place] = _FIRST_LIST_RULING + blocked
        ruled_spam = (outcomes - SCORE_STEPS) % 2 == 0
        spam = np.where(outcomes > SCORE_STEPS, ruled_spam, steps / SCORE_STEPS >= self.threshold)
        return Judgement(outcomes, spam, margins, shifts)
