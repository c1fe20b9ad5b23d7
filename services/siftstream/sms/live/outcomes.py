"""The terms of a verdict: a score in steps, and what may overrule it."""

import math
from enum import IntEnum
from typing import NamedTuple

SCORE_STEPS = 10_000


class Reason(IntEnum):
    """What decided a verdict."""

    SCORE = 0
    CORRECTION = 1
    ALLOW_LIST = 2
    BLOCK_LIST = 3


class Outcome(NamedTuple):
    """One message's verdict, as users read it."""

    verdict: str
    score: float
    reason: str | None = None
    # The id of the policy entry that decided.
    policy: str | None = None
    # In shadow mode, the verdict that it would have had.
    shadow: str | None = None


def label_of(spam: object) -> str:
    return "spam" if spam else "ham"


def boundary(threshold: float) -> float:
    """The log-odds from which a score, once rounded to its step, reaches the threshold."""
    least = max((math.ceil(round(threshold * SCORE_STEPS, 6)) - 0.5) / SCORE_STEPS, 1e-100)
    return math.log(least / (1 - least))
