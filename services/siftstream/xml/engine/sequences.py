"""Pairs the items of two sequences.

The items are numbered through, the old ones first. `mates` has each one's partner, or NONE.
"""

import numpy as np

from siftstream.kernels import kernel
from siftstream.xml.engine.primitives import NONE, Ints, Longs, helper, mix, nones, numbered, zeros

# Myers' method takes time and memory by the square of this.
_MOST_EDITS = 512


@helper
def pair(mates: Longs, old: int, new: int) -> None:
    mates[old], mates[new] = new, old


@kernel
def pair_equals(hashes: Longs, olds: int, mates: Longs, only_unique: bool, salt: int) -> None:
    """Of the free items with one hash, pair the k-th with the k-th. A hash of 0 pairs with none."""
    numbers, count = numbered(hashes, salt)
    totals, first, following = zeros(count), nones(count), nones(len(hashes))
    for item in range(len(hashes) - 1, -1, -1):
        totals[numbers[item]] += 1
        if item >= olds and mates[item] == NONE and hashes[item]:
            following[item], first[numbers[item]] = first[numbers[item]], item
    for item in range(olds):
        mate = first[numbers[item]]
        if mates[item] == NONE and mate != NONE and (totals[numbers[item]] == 2 or not only_unique):
            pair(mates, item, mate)
            first[numbers[item]] = following[mate]


@kernel
def pair_common_subsequence(symbols: Longs, olds: int, mates: Longs) -> None:
    """Pair a longest common subsequence (Myers, 1986), unless the two differ too much."""
    news, most = len(symbols) - olds, min(len(symbols), _MOST_EDITS)
    # The old items passed after so many edits, of which so many were deletions.
    reach = np.empty((most + 1, most + 1), np.int32)
    for edits in range(most + 1):
        for deletions in range(edits + 1):
            old, _ = _after_edit(reach, edits, deletions)
            new = old + edits - 2 * deletions
            while old < olds and new < news and symbols[old] == symbols[olds + new]:
                old, new = old + 1, new + 1
            reach[edits, deletions] = old
            if old >= olds and new >= news:
                _pair_path(reach, edits, deletions, olds, mates)
                return


@helper
def _after_edit(reach: Ints, edits: int, deletions: int) -> tuple[int, int]:
    """How far the better last edit leads, and the deletions before it."""
    by_insertion = reach[edits - 1, deletions] if deletions < edits else 0
    if deletions and reach[edits - 1, deletions - 1] >= by_insertion:
        return reach[edits - 1, deletions - 1] + 1, deletions - 1
    return by_insertion, deletions


@helper
def _pair_path(reach: Ints, last: int, deletions: int, olds: int, mates: Longs) -> None:
    for edits in range(last, -1, -1):
        start, earlier = _after_edit(reach, edits, deletions)
        for old in range(start, reach[edits, deletions]):
            pair(mates, old, olds + old + edits - 2 * deletions)
        deletions = earlier


@kernel
def in_order(mates: Longs, olds: int) -> Longs:
    """1 for each item of a longest run of pairs that are in the same order on both sides."""
    ends, before, longest = zeros(olds), zeros(olds), 0
    for item in range(olds):
        if mates[item] != NONE:
            low, high = 0, longest
            while low < high:
                middle = (low + high) // 2
                if mates[ends[middle]] < mates[item]:
                    low = middle + 1
                else:
                    high = middle
            ends[low], before[item] = item, ends[low - 1] if low else NONE
            longest = max(longest, low + 1)
    kept, item = zeros(len(mates)), ends[longest - 1] if longest else NONE
    while item != NONE:
        kept[item] = kept[mates[item]] = 1
        item = before[item]
    return kept


@kernel
def pair_in_gaps(hashes: Longs, olds: int, mates: Longs, salt: int) -> None:
    """`pair_equals`, but only between the same two pairs that have stayed in order."""
    kept, placed, gap = in_order(mates, olds), zeros(len(hashes)), 0
    for item in range(len(hashes)):
        gap = kept[item] + (0 if item == olds else gap)
        placed[item] = mix(hashes[item], gap) if hashes[item] else 0
    pair_equals(placed, olds, mates, False, salt)


@helper
def both_have_free(mates: Longs, olds: int) -> bool:
    free_old = free_new = False
    for item in range(len(mates)):
        free_old |= mates[item] == NONE and item < olds
        free_new |= mates[item] == NONE and item >= olds
    return free_old and free_new
