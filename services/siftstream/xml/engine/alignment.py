"""Pairs the nodes of two trees, from the root down, in O(n log n).

Children are paired in rounds. Each round keeps the longest run of pairs that are in the same order
on both sides, and leaves the gaps between them to the next, which asks for less.
"""

import numpy as np

from siftstream.kernels import kernel
from siftstream.xml.engine.coding import CLOSE, EMPTY, FILLER, OPEN
from siftstream.xml.engine.primitives import Ints, Longs, helper, mix, slot_of, table_size, wide
from siftstream.xml.engine.tree import AFTER, ENTRY, KIND, MEANING, Tree, is_attribute, name_key

# The rounds: equal nodes that occur once; elements with a child in common that no other has; the
# k-th of equal nodes; the k-th of one name. Attributes have no order, and one round of their own.
_UNIQUE, _SHARED_CHILD, _EQUAL, _SAME_NAME, _ATTRIBUTES, _PAIRED = range(6)
_NONE, _SEVERAL = -1, -2


@kernel
def align(old: Tree, new: Tree, salt: int) -> Ints:
    """For each piece of `old`, its partner in `new`, or -1."""
    old_pieces, new_pieces, old_digests, new_digests = old[1], new[1], old[3], new[3]
    partners = np.full(len(old_digests), _NONE, np.int32)
    # Lists of siblings, one after the other. No piece is listed twice.
    olds, news = np.empty(len(old_digests), np.int32), np.empty(len(new_digests), np.int32)
    zero = wide(0)
    old_end = _list_nodes(old_pieces, zero, len(olds), olds, zero)
    new_end = _list_nodes(new_pieces, zero, len(news), news, zero)
    # A task is a range of each list and its round. Those that wait share no old piece.
    tasks = np.empty((len(olds) + 1, 5), np.int32)
    top = _push(tasks, zero, zero, old_end, zero, new_end, wide(_UNIQUE))
    while top:
        top -= 1
        a, a_end = wide(tasks[top, 0]), wide(tasks[top, 1])
        b, b_end = wide(tasks[top, 2]), wide(tasks[top, 3])
        stage, paired = wide(tasks[top, 4]), wide(_PAIRED)
        if stage == _PAIRED:
            i, j = wide(olds[a]), wide(news[b])
            i_end, j_end = old_pieces[i, AFTER], new_pieces[j, AFTER]
            alike = old_digests[i] == new_digests[j] and i_end - i == j_end - j
            if alike or old_pieces[i, KIND] > EMPTY:
                for step in range(i_end - i):
                    partners[i + step] = j + step
                    alike &= old_pieces[i + step, KIND] == new_pieces[j + step, KIND]
                if alike or old_pieces[i, KIND] > EMPTY:
                    continue
                partners[i:i_end] = _NONE
            partners[i] = j
            if old_pieces[i, KIND] == OPEN and new_pieces[j, KIND] == OPEN:
                partners[i_end - 1] = j_end - 1
            a, b = old_end, new_end
            old_end = _list_nodes(old_pieces, i + 1, i_end - wide(1), olds, a)
            new_end = _list_nodes(new_pieces, j + 1, j_end - wide(1), news, b)
            a_end, b_end = a, b
            while a_end < old_end and is_attribute(old_pieces[olds[a_end], KIND]):
                a_end += 1
            while b_end < new_end and is_attribute(new_pieces[news[b_end], KIND]):
                b_end += 1
            top = _push(tasks, top, a, a_end, b, b_end, wide(_ATTRIBUTES))
            top = _push(tasks, top, a_end, old_end, b_end, new_end, wide(_UNIQUE))
            continue
        if stage != _ATTRIBUTES:
            while a < a_end and b < b_end and old_digests[olds[a]] == new_digests[news[b]]:
                top = _push(tasks, top, a, a + 1, b, b + 1, paired)
                a, b = a + 1, b + 1
            while (
                a < a_end
                and b < b_end
                and old_digests[olds[a_end - 1]] == new_digests[news[b_end - 1]]
            ):
                top = _push(tasks, top, a_end - 1, a_end, b_end - 1, b_end, paired)
                a_end, b_end = a_end - 1, b_end - 1
            if a == a_end or b == b_end:
                continue
            if a_end - a == 1 and b_end - b == 1:
                stage = wide(_SAME_NAME)
        old_keys = _keys(old, olds[a:a_end], stage, salt)
        mates = _mates(old_keys, _keys(new, news[b:b_end], stage, salt), a_end - a, salt)
        if stage != _ATTRIBUTES:
            _keep_longest_run(mates)
        gap_a, gap_b = a, b
        for k in range(len(mates)):
            if mates[k] >= 0:
                if stage < _SAME_NAME:
                    top = _push(tasks, top, gap_a, a + k, gap_b, b + mates[k], stage + 1)
                gap_a, gap_b = a + k + 1, b + mates[k] + 1
                top = _push(tasks, top, gap_a - 1, gap_a, gap_b - 1, gap_b, paired)
        if stage < _SAME_NAME:
            top = _push(tasks, top, gap_a, a_end, gap_b, b_end, stage + 1)
    return partners


@helper
def _push(tasks: Ints, top: int, a: int, a_end: int, b: int, b_end: int, stage: int) -> int:
    if a == a_end or b == b_end:
        return top
    tasks[top, 0], tasks[top, 1], tasks[top, 2], tasks[top, 3] = a, a_end, b, b_end
    tasks[top, 4] = stage
    return top + 1


@helper
def _list_nodes(pieces: Ints, piece: int, stop: int, listed: Ints, at: int) -> int:
    while piece < stop:
        listed[at] = piece
        piece, at = pieces[piece, AFTER], at + 1
    return at


@kernel
def _keys(tree: Tree, nodes: Ints, stage: int, salt: int) -> Longs:
    """Rows of a key and the place in `nodes` of the node that has it."""
    _, pieces, entries, digests = tree
    most = pieces[nodes[-1], AFTER] - nodes[0] if stage == _SHARED_CHILD else len(nodes)
    keys, count = np.empty((most, 2), np.int64), 0
    for place in range(len(nodes)):
        node = wide(nodes[place])
        kind = pieces[node, KIND]
        name = entries[pieces[node, ENTRY], MEANING] if kind <= EMPTY else wide(kind)
        if stage == _SHARED_CHILD:
            child = node + 1
            while child < pieces[node, AFTER]:
                if pieces[child, KIND] != CLOSE and pieces[child, KIND] != FILLER:
                    keys[count, 0], keys[count, 1] = mix(name, digests[child]) | 1, place
                    count += 1
                child = pieces[child, AFTER]
            continue
        if stage == _ATTRIBUTES:
            name = name_key(tree, node)
        keys[count, 0] = mix(name, digests[node] if stage < _SAME_NAME else 0) | 1
        keys[count, 1] = place
        count += 1
    if stage >= _EQUAL:
        size = table_size(count)
        table, seen = np.zeros(size, np.int64), np.zeros(size, np.int64)
        for row in range(count):
            slot = slot_of(table, size, keys[row, 0], salt)
            table[slot] = keys[row, 0]
            seen[slot] += 1
            keys[row, 0] = mix(keys[row, 0], seen[slot]) | 1
    return keys[:count]


@kernel
def _mates(old_keys: Longs, new_keys: Longs, nodes: int, salt: int) -> Longs:
    """For each old node, the new one with which it shares most keys that no other node has."""
    size = table_size(len(old_keys))
    table, in_old = np.zeros(size, np.int64), np.zeros(size, np.int64)
    in_new = np.zeros(size, np.int64)
    for row in range(len(old_keys)):
        slot = slot_of(table, size, old_keys[row, 0], salt)
        table[slot], in_new[slot] = old_keys[row, 0], _NONE
        in_old[slot] += 1
    for row in range(len(new_keys)):
        slot = slot_of(table, size, new_keys[row, 0], salt)
        in_new[slot] = new_keys[row, 1] if in_new[slot] == _NONE else _SEVERAL
    mates, lead = np.empty(nodes, np.int64), 0
    mates[:] = _NONE
    for row in range(len(old_keys)):
        slot, node = slot_of(table, size, old_keys[row, 0], salt), old_keys[row, 1]
        if in_old[slot] == 1 and in_new[slot] >= 0:
            # Boyer and Moore's majority vote; a tie goes to the first child, often an id.
            if mates[node] == _NONE or lead == 0:
                mates[node], lead = in_new[slot], 0
            lead += 1 if mates[node] == in_new[slot] else -1
    return mates


@kernel
def _keep_longest_run(mates: Longs) -> None:
    """Drop all mates but a longest rising subsequence."""
    ends, before = np.empty(len(mates), np.int64), np.empty(len(mates), np.int64)
    longest = 0
    for k in range(len(mates)):
        if mates[k] >= 0:
            low, high = 0, longest
            while low < high:
                middle = (low + high) // 2
                if mates[ends[middle]] < mates[k]:
                    low = middle + 1
                else:
                    high = middle
            ends[low], before[k] = k, ends[low - 1] if low else _NONE
            longest = max(longest, low + 1)
    kept = ends[longest - 1] if longest else _NONE
    for k in range(len(mates) - 1, -1, -1):
        if k == kept:
            kept = before[k]
        else:
            mates[k] = _NONE
