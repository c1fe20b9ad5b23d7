"""The local model: what corrections teach of a site, as a move of the model's log-odds.

A linear model over character grams is fitted by squared hinge, on top of the model's softened
log-odds. Its result counts only for texts that are written like the corrected ones, and in full
only where answers have also shown what the filter gets right there.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from siftstream.sms.engine.compiled import Cells, Flags, Floats, Ints, lean_kernel, subroutine
from siftstream.sms.live.grams import SLOT_BITS, Grams, own

Weights: TypeAlias = NDArray[np.float32]
Marks: TypeAlias = NDArray[np.uint8]

# In log-odds from the threshold: where a correction should land, and where an anchor may.
_TARGET, _ANCHOR_TARGET = 7.0, 1.0
# The model's log-odds are pressed into this range, since it may be sure and wrong on a new site.
_SOFT_LIMIT, _SOFT_SCALE = 3.5, 8.0
# Reports of errors alone do not show what else a move would spoil, so this much of it is dropped.
_CAUTION = 7.0
_COST, _ANCHOR_COST = 10.0, 1.0
_BIAS_SCALE = 0.1
# Counted into every text's length, so that a few grams cannot move a short one far.
_PADDING = 20
_PASSES = 12
# Ranges over which something counts from not at all to in full: the number of corrections, the
# share of a text's telling grams that any of them has, and the share that confirming ones have.
_ENOUGH, _COVERED, _CONFIRMED = (5, 20), (0.1, 0.22), (0.03, 0.09)
# The columns of `marks`: a correction has this slot; so has one of ham, or of spam, that only
# confirms the model's verdict.
_ANY, _HAM, _SPAM = range(3)


class Examples(NamedTuple):
    grams: Grams
    spam: Flags
    # The model's log-odds, less those of the threshold.
    margins: Floats


class LocalModel(NamedTuple):
    weights: Weights  # by slot, and then the bias
    marks: Marks
    # By slot, the square of its inverse document frequency.
    scales: Weights
    # By correction, the multiple of its own scaled grams that the weights hold.
    shares: Floats
    trust: float


def learn(corrected: Examples, anchors: Examples) -> LocalModel:
    """Anchors are messages whose right verdicts must stay right."""
    count, slots = len(corrected.spam), 2**SLOT_BITS
    marks, frequencies = np.zeros((slots, 4), np.uint8), np.zeros((slots, 2), np.int32)
    _mark(corrected, marks, frequencies)
    inverse = np.log(np.float32(count + 1) / (frequencies[:, 0] + 1).astype(np.float32)) + 1
    scales = (inverse / np.float32(math.log(count + 1))) ** 2
    trust = float(np.interp(count, _ENOUGH, (0, 1)))
    demands = np.empty(count + len(anchors.spam))
    _demand(corrected, marks, _TARGET, False, demands[:count])
    _demand(anchors, marks, _ANCHOR_TARGET, True, demands[count:])
    costs = np.where(np.arange(len(demands)) < count, _COST, _ANCHOR_COST)
    weights, blank = np.zeros((2, slots + 1), np.float32)
    shares, squares = np.zeros((2, len(demands)))
    # Descent is slow to settle unless the texts come in a new order each time.
    random, active = np.random.default_rng(0), np.flatnonzero(demands > -np.inf)
    for _ in range(_PASSES if trust else 0):
        texts = demands, costs, shares, squares
        _descend(corrected, anchors, random.permutation(active), texts, scales, weights, blank)
    return LocalModel(weights, marks, scales, shares[:count], trust)


@subroutine
def opinion(slots: Cells, weights: Weights) -> float:
    """The linear model's own log-odds."""
    return _total(slots, weights) / _length(slots) + float(weights[-1])


@subroutine
def move(opinion: float, margin: float, telling: Cells, marks: Marks, trust: float) -> float:
    """What to add to a text's log-odds."""
    reach, caution_up, caution_down = _footing(telling, marks)
    wish = soften(margin) + opinion - margin
    return trust * reach * (wish - min(max(wish, -caution_down), caution_up))


@subroutine
def soften(margin: float) -> float:
    return _SOFT_LIMIT * margin / math.sqrt(_SOFT_SCALE**2 + margin**2)


@subroutine
def likeness(slots: Cells, others: Cells, scales: Weights, blank: Weights) -> float:
    """What one share of `others` adds to the opinion of `slots`. `blank` is all 0, and stays so."""
    for slot in others:
        blank[slot] += scales[slot]
    product = _total(slots, blank)
    for slot in others:
        blank[slot] = 0
    return product / (_length(slots) * _length(others)) + _BIAS_SCALE


@subroutine
def _total(slots: Cells, weights: Weights) -> float:
    """Slots come in pairs, and two sums run side by side."""
    short = long = np.float32(0)
    for place in range(0, len(slots), 2):
        short += weights[np.uint32(slots[place])]
        long += weights[np.uint32(slots[place + 1])]
    return float(short + long)


@subroutine
def _length(slots: Cells) -> float:
    return math.sqrt(len(slots) + _PADDING)


@subroutine
def _ramp(share: float, ends: tuple[float, float]) -> float:
    return min(max((share - ends[0]) / (ends[1] - ends[0]), 0.0), 1.0)


@subroutine
def _footing(telling: Cells, marks: Marks) -> tuple[float, float, float]:
    """How far corrections reach this text, and how much of a move up or down is dropped."""
    covered = by_ham = by_spam = 0
    for slot in telling:
        covered += marks[np.uint32(slot), _ANY]
        by_ham += marks[np.uint32(slot), _HAM]
        by_spam += marks[np.uint32(slot), _SPAM]
    each = 1 / (len(telling) + 1)
    return (
        _ramp(covered * each, _COVERED),
        _CAUTION * (1 - _ramp(by_ham * each, _CONFIRMED)),
        _CAUTION * (1 - _ramp(by_spam * each, _CONFIRMED)),
    )


@lean_kernel
def _mark(corrected: Examples, marks: Marks, frequencies: Cells) -> None:
    """`frequencies` count the texts that have each slot, and hold the last of them."""
    for text in range(len(corrected.spam)):
        _, slots, telling = own(corrected.grams, text)
        for slot in slots:
            frequencies[slot, 0] += frequencies[slot, 1] != text + 1
            frequencies[slot, 1] = text + 1
        spam = corrected.spam[text]
        confirms = spam == (corrected.margins[text] >= 0)
        for slot in telling:
            marks[slot, _ANY] = 1
            marks[slot, _SPAM if spam else _HAM] |= confirms


@lean_kernel
def _demand(
    examples: Examples, marks: Marks, target: float, are_anchors: bool, demands: Floats
) -> None:
    """The least opinion, towards its own label, that each text asks for."""
    for text in range(len(demands)):
        spam, margin = examples.spam[text], examples.margins[text]
        reach, caution_up, caution_down = _footing(own(examples.grams, text)[2], marks)
        with_label, against = (caution_up, caution_down) if spam else (caution_down, caution_up)
        lead = margin if spam else -margin
        if are_anchors and (reach == 0 or lead < 0):
            demands[text] = -math.inf
        elif are_anchors:
            demands[text] = min(target, lead) - soften(lead) - against
        else:
            demands[text] = target - soften(lead) + (with_label if lead < 0 else 0)


@lean_kernel
def _descend(
    corrected: Examples,
    anchors: Examples,
    order: Ints,
    texts: tuple[Floats, Floats, Floats, Floats],
    scales: Weights,
    weights: Weights,
    blank: Weights,
) -> None:
    """One pass of dual coordinate descent. `squares` caches each text's likeness to itself."""
    demands, costs, shares, squares = texts
    count = len(corrected.spam)
    for text in order:
        examples, place = (corrected, text) if text < count else (anchors, text - count)
        slots, sign, cost = own(examples.grams, place)[1], 2 * examples.spam[place] - 1, costs[text]
        dual = sign * shares[text]
        shortfall = demands[text] - sign * opinion(slots, weights) - dual / cost
        if shortfall <= 0 and dual == 0:
            continue
        squares[text] = squares[text] or likeness(slots, slots, scales, blank)
        step = sign * max(shortfall / (squares[text] + 1 / cost), -dual)
        shares[text] += step
        unit = np.float32(step / _length(slots))
        for slot in slots:
            weights[slot] += unit * scales[slot]
        weights[-1] += step * _BIAS_SCALE
