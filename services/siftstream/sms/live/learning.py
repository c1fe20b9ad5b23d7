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
_TARGET, _FIRM_TARGET, _ANCHOR_TARGET = 9.0, 5.5, 1.0
# The model's log-odds are pressed into this range, since it may be sure and wrong on a new site.
_SOFT_LIMIT, _SOFT_SCALE = 3.5, 8.0
# Reports of errors alone do not show what else a move would spoil, so this much of it is dropped.
_CAUTION = 7.0
_COST, _FIRM_COST, _ANCHOR_COST = 30.0, 0.5, 0.03
_BIAS_SCALE = 0.1
# Counted into every text's length, so that a few grams cannot move a short one far.
_PADDING = 20
_PASSES = 12
# Ranges over which something counts from not at all to in full. The number of corrections:
_ENOUGH = 5, 20
# The share of a text's telling grams that the corrections of a label have, for a move towards it
# that is confirmed and for one that is not:
_COVERED, _WELL_COVERED = (0.08, 0.18), (0.2, 0.4)
# The share that the confirming corrections of the other label have:
_CONFIRMED = 0.03, 0.09
# The bits of a mark say that a correction of ham, or of spam, has this slot; and then the same
# for those that only confirm the model's verdict.
_CONFIRMING = 2


class Examples(NamedTuple):
    grams: Grams
    spam: Flags
    # The model's log-odds, less those of the threshold.
    margins: Floats


class LocalModel(NamedTuple):
    weights: Weights  # by slot, and then the bias
    marks: Marks  # by slot
    # By slot, the square of its inverse document frequency.
    scales: Weights
    # By correction, the multiple of its own scaled grams that the weights hold.
    shares: Floats
    trust: float


def learn(corrected: Examples, anchors: Examples, firm: Flags) -> LocalModel:
    """Anchors are messages whose right verdicts should stay right, above all the `firm` ones."""
    count, slots = len(corrected.spam), 2**SLOT_BITS
    marks = np.zeros(slots, np.uint8)
    _mark(corrected, marks)
    demands, stakes = np.empty((2, count + len(firm)))
    _demand(corrected, marks, np.full(count, _TARGET), False, demands[:count], stakes[:count])
    targets = np.where(firm, _FIRM_TARGET, _ANCHOR_TARGET)
    _demand(anchors, marks, targets, True, demands[count:], stakes[count:])
    costs = stakes * np.append(np.full(count, _COST), np.where(firm, _FIRM_COST, _ANCHOR_COST))
    scales, trust = _scales(corrected, stakes[:count]), float(np.interp(count, _ENOUGH, (0, 1)))
    weights, blank = np.zeros((2, slots + 1), np.float32)
    shares, squares = np.zeros((2, len(demands)))
    # Descent is slow to settle unless the texts come in a new order each time.
    random, active = np.random.default_rng(0), np.flatnonzero(stakes)
    for _ in range(_PASSES if trust else 0):
        texts = demands, costs, shares, squares
        _descend(corrected, anchors, random.permutation(active), texts, scales, weights, blank)
    return LocalModel(weights, marks, scales, shares[:count], trust)


def _scales(corrected: Examples, stakes: Floats) -> Weights:
    frequencies = np.zeros(2**SLOT_BITS, np.float32)
    _count(corrected.grams, stakes, frequencies, np.full(len(frequencies), -1, np.int32))
    most = math.log(stakes.sum() + 2)
    return np.asarray(((most + 1 - np.log1p(frequencies)) / most) ** 2, np.float32)


@subroutine
def opinion(slots: Cells, weights: Weights) -> float:
    """The linear model's own log-odds."""
    return _total(slots, weights) / _length(slots) + float(weights[-1])


@subroutine
def move(opinion: float, margin: float, telling: Cells, marks: Marks, trust: float) -> float:
    """What to add to a text's log-odds."""
    wish = soften(margin) + opinion - margin
    reach, caution = _footing(telling, marks, wish > 0)
    return trust * reach * math.copysign(max(abs(wish) - caution, 0), wish)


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
    for pair in range(len(slots) // 2):
        short += weights[np.uint32(slots[np.uint64(2 * pair)])]
        long += weights[np.uint32(slots[np.uint64(2 * pair + 1)])]
    return float(short + long)


@subroutine
def _length(slots: Cells) -> float:
    return math.sqrt(len(slots) + _PADDING)


@subroutine
def _ramp(share: float, ends: tuple[float, float]) -> float:
    return min(max((share - ends[0]) / (ends[1] - ends[0]), 0.0), 1.0)


@subroutine
def _footing(telling: Cells, marks: Marks, towards_spam: bool) -> tuple[float, float]:
    """What share of a move counts for this text, and how much of it is dropped first."""
    label, other = int(towards_spam), _CONFIRMING + 1 - int(towards_spam)
    covering = confirming = 0
    for slot in telling:
        covering += marks[np.uint32(slot)] & 1 << label
        confirming += marks[np.uint32(slot)] & 1 << other
    covered = (covering >> label) / (len(telling) + 1)
    confirmed = _ramp((confirming >> other) / (len(telling) + 1), _CONFIRMED)
    reach = confirmed * _ramp(covered, _COVERED) + (1 - confirmed) * _ramp(covered, _WELL_COVERED)
    return reach, _CAUTION * (1 - confirmed)


@lean_kernel
def _mark(corrected: Examples, marks: Marks) -> None:
    for text in range(len(corrected.spam)):
        label = int(corrected.spam[text])
        confirms = corrected.spam[text] == (corrected.margins[text] >= 0)
        for slot in own(corrected.grams, text)[2]:
            marks[slot] |= (1 | confirms << _CONFIRMING) << label


@lean_kernel
def _count(grams: Grams, stakes: Floats, frequencies: Weights, last_texts: Cells) -> None:
    for text in range(len(stakes)):
        for slot in own(grams, text)[1]:
            frequencies[slot] += stakes[text] * (last_texts[slot] != text)
            last_texts[slot] = text


@lean_kernel
def _demand(
    examples: Examples,
    marks: Marks,
    targets: Floats,
    are_anchors: bool,
    demands: Floats,
    stakes: Floats,
) -> None:
    """The least opinion, towards its own label, that each text asks for, and how much it matters.

    A right verdict that no correction could turn has no stake, and so teaches nothing elsewhere.
    """
    for text in range(len(demands)):
        spam, telling = examples.spam[text], own(examples.grams, text)[2]
        lead = examples.margins[text] if spam else -examples.margins[text]
        if lead < 0:
            demands[text] = targets[text] - soften(lead) + _footing(telling, marks, spam)[1]
            stakes[text] = not are_anchors
        else:
            stakes[text], caution = _footing(telling, marks, not spam)
            least = min(targets[text], lead) - caution if are_anchors else targets[text]
            demands[text] = least - soften(lead)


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
