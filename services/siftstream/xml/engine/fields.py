"""What the elements of a list say: each one's attributes and texts, down to a few levels."""

from typing import NamedTuple

import numpy as np

from siftstream.kernels import kernel
from siftstream.xml.engine.primitives import (
    NONE,
    Floats,
    Longs,
    helper,
    mix,
    nones,
    numbered,
    wide,
    zeros,
)
from siftstream.xml.engine.scanner import ATTRIBUTE, CLOSE, FILLER, OPEN, TEXT
from siftstream.xml.engine.tree import AFTER, ENTRY, KIND, MEANING, Tree, span_of

# Below these levels of an item, an element counts as one value.
LEVELS = 3
LONGEST_KEY_BYTES = 256
# The path of an item's own text.
OWN_TEXT = 1
# Columns of `Fields.rows`: a hash of the path from the item; the number of that path with its
# value; the value's piece, or NONE if it cannot be a key; how many elements lie on the path.
PATH, FEATURE, PIECE, LEVEL = range(4)


class Fields(NamedTuple):
    """Items are numbered through: old ones, new ones, and then examples from the old tree."""

    olds: int
    items: int
    # For each item and example, its range of `rows`.
    bounds: Longs
    rows: Longs
    # For each feature, one over the most items that have it on one side.
    weights: Floats
    # For each item, the sum of its features' weights.
    totals: Floats


@helper
def extended(path: int, kind: int, name: int) -> int:
    return mix(path, name + (kind == ATTRIBUTE))


@kernel
def read_fields(old: Tree, new: Tree, nodes: Longs, olds: int, items: int, salt: int) -> Fields:
    room = 0
    for item in range(len(nodes)):
        node = nodes[item]
        room += (
            new.pieces[node, AFTER] if olds <= item < items else old.pieces[node, AFTER]
        ) - node
    rows, hashes = np.empty((room, 4), np.int64), np.empty(room, np.int64)
    ends, paths, count = zeros(len(nodes)), zeros(wide(LEVELS + 1)), wide(0)
    for item in range(len(nodes)):
        if olds <= item < items:
            count = ends[item] = _read_item(new, nodes[item], paths, rows, hashes, count)
        else:
            count = ends[item] = _read_item(old, nodes[item], paths, rows, hashes, count)
    features, distinct = numbered(hashes[:count], salt)

    bounds, holders, counts = zeros(len(nodes) + 1), nones(distinct), zeros(distinct)
    weights, totals = np.ones(distinct), np.zeros(len(nodes))
    row = kept = side = 0
    for item in range(len(nodes)):
        side = item if item in (olds, items) else side
        while row < ends[item]:
            feature = features[row]
            if holders[feature] != item:
                counts[feature] = counts[feature] + 1 if holders[feature] >= side else 1
                holders[feature] = item
                weights[feature] = min(weights[feature], 1 / counts[feature])
                rows[kept, PATH], rows[kept, FEATURE] = rows[row, PATH], feature
                rows[kept, PIECE], rows[kept, LEVEL] = rows[row, PIECE], rows[row, LEVEL]
                kept += 1
            row += 1
        bounds[item + 1] = kept
    for item in range(items):
        for row in range(bounds[item], bounds[item + 1]):
            totals[item] += weights[rows[row, FEATURE]]
    return Fields(olds, items, bounds, rows[:kept], weights, totals)


@helper
def _read_item(tree: Tree, node: int, paths: Longs, rows: Longs, hashes: Longs, count: int) -> int:
    _, pieces, entries, digests = tree
    piece, level, paths[0] = node + 1, 0, OWN_TEXT
    while piece < pieces[node, AFTER]:
        kind, following = wide(pieces[piece, KIND]), wide(pieces[piece, AFTER])
        path, held_by = paths[level], NONE
        if kind <= ATTRIBUTE:
            path = extended(path, kind, entries[pieces[piece, ENTRY], MEANING])
        if kind == OPEN and level < LEVELS:
            piece, level = piece + 1, level + 1
            paths[level] = path
            continue
        if kind == ATTRIBUTE:
            held_by = piece + 1
        elif kind == TEXT and pieces[piece + 1, KIND] == CLOSE:
            is_alone = pieces[piece - 1, KIND] == OPEN or pieces[piece - 1, KIND] == FILLER
            held_by = piece if is_alone else NONE
        if held_by != NONE:
            start, end = span_of(tree, held_by)
            held_by = held_by if 0 < end - start <= LONGEST_KEY_BYTES else NONE
        if kind <= ATTRIBUTE or kind > FILLER:
            rows[count, PATH], rows[count, PIECE], rows[count, LEVEL] = path, held_by, level
            hashes[count] = mix(path, digests[piece])
            count += 1
        piece, level = following, level - (kind == CLOSE)
    return count


@helper
def shared_weight(fields: Fields, item: int, other: int, marks: Longs) -> float:
    """The weight of the features that both have. `marks` is scratch space, a place a feature."""
    _, _, bounds, rows, weights, _ = fields
    for row in range(bounds[item], bounds[item + 1]):
        marks[rows[row, FEATURE]] = item
    shared = 0.0
    for row in range(bounds[other], bounds[other + 1]):
        if marks[rows[row, FEATURE]] == item:
            shared += weights[rows[row, FEATURE]]
    return shared
