"""Kernels that choose conditions. A condition is an attribute and a mask of the bins it allows.

They work on `rows` of the grid, of which the `wanted` ones should be covered and the rest not.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from siftstream.kernels import kernel
from siftstream.rules.engine.column import Indices
from siftstream.rules.engine.counting import (
    Counts,
    Tally,
    count_bins,
    counts_of,
    no_counts,
    with_condition,
)
from siftstream.rules.engine.grid import BINS, MISSING, OTHER, Cells, Flags

MAX_CONDITIONS = 10
_ANY_BIN = -1
# A numeric column with no more values than this may hold codes, which are tried one by one.
_MOST_CODES = 64
# Where a gap and a value would tell the same, the value is the better reason.
_GAP_BITS = 1


class Space(NamedTuple):
    cells: Cells
    sizes: Indices
    ordered: Flags
    # The bits that name an attribute, and each of its values or bounds.
    attribute_bits: float
    value_bits: NDArray[np.float64]


@kernel
def covered(cells: Cells, attributes: Indices, masks: Flags) -> Flags:
    result = np.ones(len(cells), np.bool_)
    for place, attribute in enumerate(attributes):
        for row in range(len(cells)):
            result[row] &= masks[place, cells[row, attribute]]
    return result


@kernel
def condition_bits(space: Space, attribute: int, mask: Flags) -> float:
    size, named = space.sizes[attribute], 0
    for bin_ in range(1, size):
        named += mask[bin_] != (mask[OTHER] and not space.ordered[attribute])
    if space.ordered[attribute] and named > 1:
        named = int(not mask[1]) + int(not mask[size - 1])
    value_bits = space.value_bits[attribute] * max(named, 1) + _GAP_BITS * mask[MISSING]
    return float(space.attribute_bits + value_bits)


class _Measure(NamedTuple):
    """What a condition is worth: a new rule grows by gain, and one in a list by errors saved."""

    # FOIL's information gain in bits, or else the errors saved.
    is_gain: bool
    # The share of wanted rows at which covering some rows is worth nothing.
    break_even: float


@kernel
def _worth(good: int, bad: int, measure: _Measure) -> float:
    if not measure.is_gain:
        return float(good - bad)
    return good * math.log2(good / (good + bad) / measure.break_even) if good else -np.inf


@kernel
def _best_range(
    counts: Counts, size: int, required_bin: np.intp, measure: _Measure, price: float, mask: Flags
) -> float:
    """Move one bound of the range in `mask` (none if it allows missing), or take a single bin."""
    low, high = 1, size - 1
    while low < high and not mask[low]:
        low += 1
    while low < high and not mask[high]:
        high -= 1
    if mask[MISSING]:
        low, high = 1, size - 1
    best, best_low, best_high = -np.inf, low, high
    for start, stop, step in ((low, size, 1), (high, 0, -1)):
        good = bad = 0
        fixed_bounds = int(start > 1 if step > 0 else start < size - 1)
        for bin_ in range(start, stop, step):
            bad_here, good_here = counts[bin_, 0], counts[bin_, 1]
            good, bad = good + good_here, bad + bad_here
            is_end = bin_ == stop - step
            if (good_here or is_end) and (
                required_bin == _ANY_BIN or (bin_ - required_bin) * step >= 0
            ):
                worth = _worth(good, bad, measure) - price * max(fixed_bounds + (not is_end), 1)
                if worth > best or (worth == best and is_end):
                    best, best_low, best_high = worth, min(start, bin_), max(start, bin_)
    for bin_ in range(2, size - 1 if size <= _MOST_CODES else 0):
        worth = _worth(counts[bin_, 1], counts[bin_, 0], measure) - price
        if (required_bin == _ANY_BIN or bin_ == required_bin) and worth > best:
            best, best_low, best_high = worth, bin_, bin_
    # A bound goes to the middle of the empty bins beside it.
    low, high = best_low, best_high
    while low > 1 and counts[low - 1, 0] + counts[low - 1, 1] == 0:
        low -= 1
    while high < size - 1 and counts[high + 1, 0] + counts[high + 1, 1] == 0:
        high += 1
    for bin_ in range(size):
        mask[bin_] = (low + best_low + 1) // 2 <= bin_ <= (high + best_high) // 2
    return best


@kernel
def _best_set(
    counts: Counts, size: int, required_bin: np.intp, measure: _Measure, price: float, mask: Flags
) -> float:
    """Name the best few values, or all but the worst few."""
    order, excess, present = np.empty(size, np.intp), np.empty(size), 0
    share = measure.break_even
    for bin_ in range(2, size):
        if counts[bin_, 0] + counts[bin_, 1]:
            key = (
                np.inf
                if bin_ == required_bin
                else counts[bin_, 1] * (1 - share) - counts[bin_, 0] * share
            )
            place = present
            while place and excess[place - 1] < key:
                order[place], excess[place] = order[place - 1], excess[place - 1]
                place -= 1
            order[place], excess[place] = bin_, key
            present += 1
    best, taken, negated = -np.inf, 0, False
    good = bad = 0
    for length in range(1, present + 1):
        bad, good = bad + counts[order[length - 1], 0], good + counts[order[length - 1], 1]
        worth = _worth(good, bad, measure) - price * length
        if worth > best:
            best, taken, negated = worth, length, False
        worth = _worth(good + counts[OTHER, 1], bad + counts[OTHER, 0], measure)
        worth -= price * max(present - length, 1)
        if worth > best:
            best, taken, negated = worth, length, True
    for bin_ in range(size):
        mask[bin_] = negated and bin_ != MISSING
    for place in range(present):
        mask[order[place]] = place < taken
    return best


@kernel
def _best_condition(
    space: Space,
    attribute: int,
    counts: Counts,
    required_bin: np.intp,
    may_be_missing: np.bool_,
    measure: _Measure,
    bit_price: float,
    mask: Flags,
) -> float:
    """Put into `mask` the best condition that allows `required_bin`; give its net worth."""
    size, price = space.sizes[attribute], bit_price * space.value_bits[attribute]
    best = -np.inf
    if required_bin != MISSING and space.ordered[attribute]:
        best = _best_range(counts, size, required_bin, measure, price, mask)
    elif required_bin != MISSING:
        best = _best_set(counts, size, required_bin, measure, price, mask)
    if may_be_missing and counts[MISSING, 1]:
        worth = _worth(counts[MISSING, 1], counts[MISSING, 0], measure) - price
        worth -= bit_price * _GAP_BITS
        if worth > best:
            best = worth
            for bin_ in range(size):
                mask[bin_] = bin_ == MISSING
    return float(best - bit_price * space.attribute_bits)


@kernel
def grow(
    space: Space,
    rows: Indices,
    wanted: Flags,
    tally: Tally,
    key: int,
    seed_row: int,
    description: Cells,
    first: int,
) -> tuple[Indices, Flags, Indices]:
    """A greedy reduct: conditions that the description meets, while each gains more than it costs.

    `description` has the bins of `seed_row`, with gaps filled from its optimal class. `first`,
    unless negative, is the attribute to begin with. Also gives how many more wanted than unwanted
    rows remain after each condition. `key` stands for `rows` and `wanted` in the tally.
    """
    width = len(space.sizes)
    attributes = np.zeros(MAX_CONDITIONS, np.intp)
    masks = np.zeros((MAX_CONDITIONS, BINS), np.bool_)
    balances = np.zeros(MAX_CONDITIONS, np.intp)
    mask, depth = np.zeros(BINS, np.bool_), 0
    counts = counts_of(space.cells, rows, wanted, tally, key, None)
    while depth < MAX_CONDITIONS:
        bad = good = 0
        for bin_ in range(space.sizes[0]):
            bad, good = bad + counts[0, bin_, 0], good + counts[0, bin_, 1]
        forced = depth == 0 and first >= 0
        best = floor = 0.0 if depth else -np.inf
        for attribute in range(first if forced else 0, first + 1 if forced else width):
            mask[MISSING] = True
            worth = _best_condition(
                space,
                attribute,
                counts[attribute],
                np.intp(description[attribute]),
                space.cells[seed_row, attribute] == MISSING,
                _Measure(True, good / (good + bad)),
                1.0,
                mask,
            )
            if worth > best:
                best, attributes[depth] = worth, attribute
                for bin_ in range(BINS):
                    masks[depth, bin_] = mask[bin_] and bin_ < space.sizes[attribute]
        if best == floor:
            break
        attribute, allowed = attributes[depth], masks[depth]
        bad = good = 0
        for bin_ in range(space.sizes[attribute]):
            bad += allowed[bin_] * counts[attribute, bin_, 0]
            good += allowed[bin_] * counts[attribute, bin_, 1]
        balances[depth] = good - bad
        depth += 1
        if not (good and bad):
            break
        rows, dropped = _split(space.cells[:, attribute], rows, allowed)
        key = with_condition(key, attribute, allowed[: space.sizes[attribute]])
        counts = counts_of(space.cells, rows, wanted, tally, key, (counts, dropped))
    return attributes[:depth], masks[:depth], balances[:depth]


@kernel
def _split(column: Cells, rows: Indices, allowed: Flags) -> tuple[Indices, Indices]:
    """The rows that a condition keeps, and the others."""
    parted, front, back = np.empty(len(rows), np.intp), 0, len(rows) - 1
    for row in rows:
        is_kept = allowed[column[np.uint64(row)]]
        parted[np.uint64(front)] = parted[np.uint64(back)] = row
        front, back = front + is_kept, back - 1 + is_kept
    return parted[:front], parted[front:]


@kernel
def best_change(
    space: Space,
    rows: Indices,
    wanted: Flags,
    attributes: Indices,
    masks: Flags,
    bit_price: float,
) -> tuple[int, Flags]:
    """The attribute whose condition it pays most to add, alter or drop; -1 if there is none.

    Also gives its new mask, which allows nothing if the condition should go.
    """
    cells, width = space.cells, len(space.sizes)
    counts = no_counts(space.sizes)
    inside, count, balance = np.empty(len(rows), np.intp), 0, 0
    for row in rows:
        failures = culprit = 0
        for place, attribute in enumerate(attributes):
            failed = not masks[place, cells[row, attribute]]
            failures += failed
            culprit += failed * attribute
        if failures == 1:
            counts[culprit, cells[row, culprit], int(wanted[row])] += 1
        elif failures == 0:
            inside[count] = row
            count += 1
            balance += 2 * wanted[row] - 1
    count_bins(cells, inside[:count], wanted, counts, 1)
    best, chosen, by_errors = 1e-9, -1, _Measure(False, 0.5)
    mask, best_mask = np.zeros(BINS, np.bool_), np.zeros(BINS, np.bool_)
    for attribute in range(width):
        now, is_used, size = float(balance), False, space.sizes[attribute]
        mask[MISSING] = True
        for place in range(len(attributes)):
            if attributes[place] == attribute:
                now -= bit_price * condition_bits(space, attribute, masks[place])
                is_used = True
                for bin_ in range(size):
                    mask[bin_] = masks[place, bin_]
        if not is_used and len(attributes) == MAX_CONDITIONS:
            continue
        own = counts[attribute]
        worth = _best_condition(
            space, attribute, own, np.intp(_ANY_BIN), np.bool_(True), by_errors, bit_price, mask
        )
        without = 0.0
        for bin_ in range(size):
            without += own[bin_, 1] - own[bin_, 0]
        drop = is_used and len(attributes) > 1 and without >= worth
        if drop:
            worth = without
        if worth - now > best:
            best, chosen = worth - now, attribute
            for bin_ in range(BINS):
                best_mask[bin_] = mask[bin_] and bin_ < size and not drop
    return chosen, best_mask
