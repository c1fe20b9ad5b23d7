"""Learns from corrections what to add to a model's log-odds, without forgetting the rest.

A linear model over character 4-grams is fitted by squared hinge. Corrections ask to be moved past
the threshold. Anchors ask not to be moved towards the wrong side of it.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from siftstream.sms.engine.compiled import Cells, Flags, Floats, Ints, lean_kernel, subroutine
from siftstream.sms.live.grams import SLOT_BITS, Grams

Weights: TypeAlias = NDArray[np.float32]

# In log-odds: how far past the threshold a correction should land, and the most it may ask for.
_TARGET, _LONGEST_MOVE = 7.0, 9.0
# This much of a shift is taken for noise; more of one towards spam, which is the dearer mistake.
_NOISE_UP, _NOISE_DOWN = 2.5, 1.0
# Missed spam that reads like chat would drag real chat along, so chat is pushed the other way.
_CHAT_PUSH = 6.0
# The share of its distance from the threshold that any other anchor may lose.
_SLACK = 0.15
_COST = 30.0
# A few corrections are anecdotes: they decide their near duplicates, and teach little.
_ENOUGH_TO_TEACH = 30
# Counted into every text's length, so that a few grams cannot move a short one far.
_PADDING = 150
_PASSES = 6


class Examples(NamedTuple):
    grams: Grams
    spam: Flags
    # The model's log-odds, less those of the threshold.
    margins: Floats


def learn(corrected: Examples, anchored: Examples, chat: Flags) -> Weights:
    """`chat` marks the anchors that are personal messages."""
    weights = np.zeros(2**SLOT_BITS, np.float32)
    moves = np.minimum(_TARGET - _signs(corrected) * corrected.margins, _LONGEST_MOVE)
    moves += np.where(corrected.spam, _NOISE_UP, _NOISE_DOWN)
    slack = _SLACK * np.maximum(_signs(anchored) * anchored.margins, 0)
    push = _CHAT_PUSH * _trust(int((corrected.spam & (corrected.margins < 0)).sum()))
    demands = [
        (anchored, np.where(chat, push, -slack), _COST, np.zeros(len(slack))),
        (corrected, moves, _COST * _trust(len(moves)), np.zeros(len(moves))),
    ]
    for _ in range(_PASSES):
        for examples, least, cost, duals in demands:
            grams = examples.grams
            _descend(grams.bounds, grams.slots, _signs(examples), least, cost, duals, weights)
    return weights


def _trust(corrections: int) -> float:
    return min(1.0, corrections / _ENOUGH_TO_TEACH) ** 2


def _signs(examples: Examples) -> Floats:
    return np.where(examples.spam, 1.0, -1.0)


@subroutine
def _weigh(slots: Cells, weights: Weights) -> float:
    total = np.float32(0)
    for slot in slots:
        total += weights[np.uint32(slot)]
    return float(total) / math.sqrt(len(slots) + _PADDING)


@subroutine
def shift(slots: Cells, weights: Weights) -> float:
    """What to add to a text's log-odds."""
    total = _weigh(slots, weights)
    return total - min(max(total, -_NOISE_DOWN), _NOISE_UP)


@lean_kernel
def _descend(
    bounds: Ints,
    slots: Cells,
    signs: Floats,
    least: Floats,
    cost: float,
    duals: Floats,
    weights: Weights,
) -> None:
    """One pass of dual coordinate descent towards `sign * shift >= least` for each text."""
    for text in range(len(signs)):
        own = slots[bounds[text, 1] : bounds[text + 1, 1]]
        before = signs[text] * _weigh(own, weights)
        shortfall = least[text] - before - duals[text] / cost
        if shortfall <= 0 and duals[text] == 0:
            continue
        # A trial step measures the text's squared length, which repeated grams make larger.
        unit = signs[text] / math.sqrt(len(own) + _PADDING)
        for slot in own:
            weights[slot] += unit
        length = signs[text] * _weigh(own, weights) - before
        step = max(shortfall / (length + 1 / cost), -duals[text])
        duals[text] += step
        for slot in own:
            weights[slot] += (step - 1) * unit
