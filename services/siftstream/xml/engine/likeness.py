"""Pairs the items of a list that no key has paired, by how much they have in common."""

import numpy as np

from siftstream.kernels import kernel
from siftstream.xml.engine.fields import FEATURE, Fields
from siftstream.xml.engine.keys import FIRM, GIVEN
from siftstream.xml.engine.primitives import NONE, Longs, grouped, helper, zeros
from siftstream.xml.engine.sequences import pair

# The best pairs are made first. Items with the same key are above 1.
_THRESHOLDS = 1.7, 1.4, 1.0, 0.8, 0.6, 0.45, 0.3
# What must stay of an item, by weight, for a new key to be a correction.
_DESPITE_KEY = 0.6
# A feature that many free items have is passed over, so that the work stays linear.
_FEW_HOLDERS, _WORK = 16, 2**20


@kernel
def pair_alike(fields: Fields, keys: Longs, firmness: int, mates: Longs) -> None:
    olds, items, bounds, rows, weights, totals = fields
    holders, starts = _free_holders(fields, mates, olds, items)
    most_holders = max(_FEW_HOLDERS, _WORK // (len(holders) + 1))
    counts, shared, touched = zeros(items), np.zeros(items), zeros(items)
    # No later round can find an item a better partner than the last one did.
    ceilings = np.full(olds, np.inf)
    for threshold in _THRESHOLDS:
        for item in range(olds):
            if mates[item] != NONE or ceilings[item] < threshold:
                continue
            met = 0
            for row in range(bounds[item], bounds[item + 1]):
                feature = rows[row, FEATURE]
                if starts[feature + 1] - starts[feature] <= most_holders:
                    for other in holders[starts[feature] : starts[feature + 1]]:
                        if counts[other] == 0:
                            touched[met], met = other, met + 1
                        counts[other] += 1
                        shared[other] += weights[feature]
            best, ceilings[item] = NONE, 0.0
            for other in touched[:met]:
                sizes = bounds[item + 1] - bounds[item] + bounds[other + 1] - bounds[other]
                by_weight = 2 * shared[other] / (totals[item] + totals[other])
                likeness = _likeness(
                    2 * counts[other] / sizes, by_weight, keys[item], keys[other], firmness
                )
                # Of equals, the one at the nearest place.
                likeness -= 1e-9 * abs(other - olds - item)
                if mates[other] == NONE and likeness > ceilings[item]:
                    best, ceilings[item] = other, likeness
                counts[other], shared[other] = 0, 0.0
            if ceilings[item] >= threshold:
                pair(mates, item, best)


@helper
def _likeness(by_count: float, by_weight: float, key: int, other_key: int, firmness: int) -> float:
    likeness = (by_count + by_weight) / 2
    if firmness < FIRM or not (key and other_key):
        return likeness
    if key == other_key:
        return 1 + likeness
    return likeness if firmness != GIVEN and by_weight > _DESPITE_KEY else 0.0


@kernel
def strangers(fields: Fields, mates: Longs) -> Longs:
    """1 for each free item of several fields, few of which any free item of the other side has."""
    olds, items, bounds, rows, weights, _ = fields
    held, found = zeros(2 * len(weights)), zeros(items)
    for item in range(items):
        for row in range(bounds[item], bounds[item + 1] if mates[item] == NONE else 0):
            held[2 * rows[row, FEATURE] + (item < olds)] = 1
    for item in range(items):
        size, shared = bounds[item + 1] - bounds[item], 0
        for row in range(bounds[item], bounds[item + 1] if mates[item] == NONE else 0):
            shared += held[2 * rows[row, FEATURE] + (item >= olds)]
        found[item] = size > 1 and 3 * shared < size
    return found


@kernel
def _free_holders(fields: Fields, mates: Longs, first: int, stop: int) -> tuple[Longs, Longs]:
    """The free items in a range, listed feature by feature, and where each feature's start."""
    bounds, rows = fields.bounds, fields.rows
    features, owners, count = zeros(len(rows)), zeros(len(rows)), 0
    for item in range(first, stop):
        for row in range(bounds[item], bounds[item + 1] if mates[item] == NONE else 0):
            features[count], owners[count] = rows[row, FEATURE], item
            count += 1
    holders, starts = grouped(features[:count], len(fields.weights))
    for place in range(count):
        holders[place] = owners[holders[place]]
    return holders, starts
