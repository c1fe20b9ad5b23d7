"""Every result that a message can have, by number: the steps of a score, then the rulings."""

import math
from typing import NamedTuple

SCORE_STEPS = 10_000
# What overrules a score, and whether it says spam. These are the outcomes after the last step.
RULINGS = (("correction", False), ("correction", True), ("allow_list", False), ("block_list", True))
OUTCOMES = SCORE_STEPS + 1 + len(RULINGS)
FIRST_LIST_RULING = SCORE_STEPS + 3


class Outcome(NamedTuple):
    verdict: str
    score: float
    reason: str | None


def outcome(number: int, threshold: float) -> Outcome:
    if number > SCORE_STEPS:
        reason, spam = RULINGS[number - SCORE_STEPS - 1]
        return Outcome("spam" if spam else "ham", float(spam), reason)
    score = number / SCORE_STEPS
    return Outcome("spam" if score >= threshold else "ham", score, None)


def boundary(threshold: float) -> float:
    """The log-odds from which a score, once rounded to its step, reaches the threshold."""
    least = max((math.ceil(round(threshold * SCORE_STEPS, 6)) - 0.5) / SCORE_STEPS, 1e-100)
    return math.log(least / (1 - least))
