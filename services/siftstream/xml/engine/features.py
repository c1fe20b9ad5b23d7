"""What distances are measured on: a bag of hashed features, taken from the coded tree."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from siftstream.kernels import kernel
from siftstream.xml.engine.primitives import SALT, Longs, mix, slot_of, table_size, wide
from siftstream.xml.engine.scanner import ATTRIBUTE, CLOSE, EMPTY, MAX_DEPTH, OPEN, TEXT, VALUE
from siftstream.xml.engine.tree import ENTRY, ENTRY_KIND, KIND, LENGTH, MEANING, START, Tree
from siftstream.xml.engine.values import BLANK, value_hash


class Bag(NamedTuple):
    features: Longs
    counts: Longs
    # Equal for equal bags, whatever their order.
    fingerprint: int

    def packed(self) -> bytes:
        """For a bag whose counts are all 1."""
        return self.features.tobytes() + self.fingerprint.to_bytes(8, "little", signed=True)

    @staticmethod
    def unpacked(packed: bytes) -> "Bag":
        numbers = np.frombuffer(packed, "<i8")
        return Bag(numbers[:-1], _ones(len(numbers) - 1), numbers.item(-1))


@lru_cache(1024)
def _ones(length: int) -> Longs:
    return np.ones(length, np.int64)


def bag_of(tree: Tree, by_content: bool) -> Bag:
    """By structure, the set of names; by content, each node's path and its path with its value."""
    return Bag(*find_features(tree, by_content, SALT))


@kernel
def find_features(tree: Tree, by_content: bool, salt: int) -> tuple[Longs, Longs, int]:
    found = _paths_and_values(tree) if by_content else _names(tree.entries)
    size = table_size(len(found))
    table, places = np.zeros(size, np.int64), np.empty(size, np.int64)
    counts, distinct = np.zeros(len(found), np.int64), 0
    for feature in found:
        feature |= 1
        slot = slot_of(table, size, feature, salt)
        if table[slot] == 0:
            table[slot], places[slot], found[distinct] = feature, distinct, feature
            distinct += 1
        counts[places[slot]] = counts[places[slot]] + 1 if by_content else 1
    fingerprint = 0
    for place in range(distinct):
        fingerprint ^= mix(found[place], counts[place])
    return found[:distinct], counts[:distinct], fingerprint


@kernel
def _names(entries: Longs) -> Longs:
    """The dictionary alone has them all."""
    found, count = np.empty(len(entries), np.int64), 0
    for entry in range(len(entries)):
        if entries[entry, ENTRY_KIND] <= ATTRIBUTE:
            found[count] = mix(max(entries[entry, ENTRY_KIND], EMPTY), entries[entry, MEANING])
            count += 1
    return found[:count]


@kernel
def _paths_and_values(tree: Tree) -> Longs:
    text, pieces, entries, digests = tree
    values = np.zeros(len(entries), np.int64)
    for entry in range(len(entries)):
        at, kind = entries[entry, START], entries[entry, ENTRY_KIND]
        if kind >= TEXT:
            quote = kind == VALUE
            values[entry] = value_hash(text, at + quote, at + entries[entry, LENGTH] - quote)
    found, count = np.empty(2 * len(digests), np.int64), 0
    paths, depth = np.zeros(MAX_DEPTH + 1, np.int64), 0
    for piece in range(len(digests)):
        kind, entry = wide(pieces[piece, KIND]), pieces[piece, ENTRY]
        if kind <= ATTRIBUTE:
            path = mix(mix(paths[depth], max(kind, EMPTY)), entries[entry, MEANING])
            value = values[pieces[piece + 1, ENTRY]] if kind == ATTRIBUTE else BLANK
        elif kind == TEXT and values[entry] != BLANK:
            path, value = mix(paths[depth], kind), values[entry]
        else:
            depth -= kind == CLOSE
            continue
        found[count], found[count + 1] = path, mix(~path, value)
        count += 2
        if kind == OPEN:
            depth += 1
            paths[depth] = path
    return found[:count]
