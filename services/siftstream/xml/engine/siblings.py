"""Pairs the children of two elements: equal ones, then by key, by likeness, and last by place."""

from typing import NamedTuple

import numpy as np

from siftstream.kernels import kernel
from siftstream.xml.engine.fields import read_fields
from siftstream.xml.engine.keys import FIRM, MOST_PARTS, find_key
from siftstream.xml.engine.likeness import pair_alike, strangers
from siftstream.xml.engine.primitives import (
    NONE,
    Ints,
    Longs,
    grouped,
    helper,
    nones,
    numbered,
    slot_of,
    table_size,
    wide,
    zeros,
)
from siftstream.xml.engine.scanner import EMPTY, TEXT
from siftstream.xml.engine.sequences import (
    both_have_free,
    pair,
    pair_common_subsequence,
    pair_equals,
    pair_in_gaps,
)
from siftstream.xml.engine.tree import AFTER, ENTRY_KIND, KIND, Tree, local_name, name_key

# In a short list many fields differ by luck, so the document's longest of its kind is consulted.
_SHORT_LIST, _EXAMPLE_PIECES = 16, 256


class Lists(NamedTuple):
    """What is known of the lists in two trees."""

    # Rows of an element's name and the paths of the key that the user gave it, padded with zeros.
    given: Longs
    # A hash table of names, and for each the first piece of its longest list in the old tree.
    names: Longs
    longest: Longs
    # For each piece of each tree, the pieces of its key's values, padded with zeros.
    old_keys: Ints
    new_keys: Ints


@kernel
def survey(old: Tree, new: Tree, given: Longs, salt: int) -> Lists:
    pieces, tags = old.pieces, 0
    for entry in range(len(old.entries)):
        tags += old.entries[entry, ENTRY_KIND] <= EMPTY
    size = table_size(tags)
    names, longest, lengths = zeros(size), zeros(size), zeros(size)
    is_listed = np.zeros(len(pieces), np.bool_)
    for first in range(len(pieces) - 1):
        if pieces[first, KIND] > EMPTY or is_listed[first]:
            continue
        name, length, piece = local_name(old, first), 1, wide(pieces[first, AFTER])
        while pieces[piece, KIND] <= EMPTY and local_name(old, piece) == name:
            is_listed[piece], length, piece = True, length + 1, wide(pieces[piece, AFTER])
        if length > 1:
            slot = slot_of(names, size, name | 1, salt)
            if length > lengths[slot]:
                names[slot], longest[slot], lengths[slot] = name | 1, first, length
    old_keys = np.zeros((len(old.pieces), MOST_PARTS), np.int32)
    return Lists(given, names, longest, old_keys, np.zeros((len(new.pieces), MOST_PARTS), np.int32))


@kernel
def pair_attributes(old: Tree, new: Tree, nodes: Longs, olds: int, salt: int) -> Longs:
    """By their names, and then by those without the prefix."""
    mates, names = nones(len(nodes)), zeros(len(nodes))
    for item in range(olds):
        names[item] = name_key(old, nodes[item])
    for item in range(olds, len(nodes)):
        names[item] = name_key(new, nodes[item])
    pair_equals(names, olds, mates, False, salt)
    if both_have_free(mates, olds):
        pair_equals(local_names(old, new, nodes, olds), olds, mates, False, salt)
    return mates


@kernel
def pair_roots(old: Tree, new: Tree, nodes: Longs, olds: int, salt: int) -> Longs:
    """The root, which is in no list whatever its name, and what stands around it."""
    mates, names = nones(len(nodes)), local_names(old, new, nodes, olds)
    pair_equals(_digests(old, new, nodes, olds), olds, mates, False, salt)
    pair_equals(names, olds, mates, True, salt)
    pair_in_gaps(names, olds, mates, salt)
    return mates


@kernel
def pair_children(old: Tree, new: Tree, nodes: Longs, olds: int, lists: Lists, salt: int) -> Longs:
    mates, names = (
        _pair_equal(old, new, nodes, olds, len(lists.given) > 0, salt),
        local_names(old, new, nodes, olds),
    )
    is_shuffled, latest = False, NONE
    for mate in mates[:olds]:
        is_shuffled |= NONE < mate < latest
        latest = max(latest, mate)
    numbers, count = numbered(names, salt)
    items, starts = grouped(numbers, count)
    for number in range(count):
        members = items[starts[number] : starts[number + 1]]
        has_changed = is_shuffled
        for item in members:
            has_changed |= mates[item] == NONE
        first = nodes[members[0]]
        kind = old.pieces[first, KIND] if members[0] < olds else new.pieces[first, KIND]
        if has_changed and kind <= EMPTY:
            _pair_list(old, new, nodes, olds, members, lists, mates, names, salt)
    if both_have_free(mates, olds):
        pair_in_gaps(names, olds, mates, salt)
    return mates


@kernel
def local_names(old: Tree, new: Tree, nodes: Longs, olds: int) -> Longs:
    names = zeros(len(nodes))
    for item in range(olds):
        names[item] = local_name(old, nodes[item])
    for item in range(olds, len(nodes)):
        names[item] = local_name(new, nodes[item])
    return names


@kernel
def _digests(old: Tree, new: Tree, nodes: Longs, olds: int) -> Longs:
    digests = zeros(len(nodes))
    for item in range(len(nodes)):
        digests[item] = old.digests[nodes[item]] if item < olds else new.digests[nodes[item]]
    return digests


@kernel
def _pair_equal(
    old: Tree, new: Tree, nodes: Longs, olds: int, has_given_keys: bool, salt: int
) -> Longs:
    """Of equal nodes that repeat, those are paired that need not move."""
    mates, digests = nones(len(nodes)), _digests(old, new, nodes, olds)
    pair_equals(digests, olds, mates, True, salt)
    if not both_have_free(mates, olds):
        return mates
    trial = mates.copy()
    pair_equals(digests, olds, trial, False, salt)
    has_repeats = False
    for item in range(olds):
        has_repeats |= trial[item] != mates[item]
    if has_repeats:
        pair_common_subsequence(digests, olds, mates)
        pair_in_gaps(digests, olds, mates, salt)
        if not has_given_keys and not _is_mostly_sorted_anew(digests, olds, mates, salt):
            # In a list of bare values, one that turns up elsewhere has more likely done so by luck.
            names = local_names(old, new, nodes, olds)
            _keep_bare_values(old, nodes[:olds], names)
            _keep_bare_values(new, nodes[olds:], names[olds:])
            pair_in_gaps(names, olds, mates, salt)
        # The same comma elsewhere in a sentence has not moved there.
        for item in range(olds):
            digests[item] = 0 if old.pieces[nodes[item], KIND] == TEXT else digests[item]
        pair_equals(digests, olds, mates, False, salt)
    return mates


@kernel
def _is_mostly_sorted_anew(digests: Longs, olds: int, mates: Longs, salt: int) -> bool:
    """Whether three in four of the free old nodes have their equal among the free new ones."""
    trial, free, found = mates.copy(), 0, 0
    pair_equals(digests, olds, trial, False, salt)
    for item in range(olds):
        free, found = free + (mates[item] == NONE), found + (trial[item] != mates[item])
    return 4 * found >= 3 * free


@helper
def _keep_bare_values(tree: Tree, nodes: Longs, names: Longs) -> None:
    """Clear the names of all but the elements that hold one text and nothing else."""
    for item in range(len(nodes)):
        node = nodes[item]
        if tree.pieces[node, AFTER] != node + 3 or tree.pieces[node + 1, KIND] != TEXT:
            names[item] = 0


@kernel
def _pair_list(
    old: Tree,
    new: Tree,
    siblings: Longs,
    old_siblings: int,
    members: Longs,
    lists: Lists,
    sibling_mates: Longs,
    names: Longs,
    salt: int,
) -> None:
    """Pair the siblings of one name. Those that must not be paired by place lose their name."""
    items, olds, name = len(members), wide(0), names[members[0]]
    nodes, mates = zeros(items + _SHORT_LIST), nones(items)
    for item in range(items):
        olds += members[item] < old_siblings
        nodes[item] = siblings[members[item]]
        # Any number will do for those that are taken.
        mates[item] = NONE if sibling_mates[members[item]] == NONE else item
    given = _given_key(lists.given, name)
    count = _add_examples(old, lists, name, nodes, items, salt) if items < _SHORT_LIST else items
    is_alone = olds <= 1 and items - olds <= 1
    if len(given) or count > items or not is_alone:
        fields = read_fields(old, new, nodes[:count], olds, items, salt)
        key = find_key(old, new, fields, given, salt)
        if both_have_free(mates, olds):
            pair_equals(key.hashes, olds, mates, True, salt)
        if both_have_free(mates, olds):
            pair_alike(fields, key.hashes, key.firmness, mates)
            # Items that share a key have their key in common even if nothing else.
            if key.firmness >= FIRM:
                pair_equals(key.hashes, olds, mates, False, salt)
        _note_keys(key.pieces[:olds], nodes, lists.old_keys)
        _note_keys(key.pieces[olds:], nodes[olds:], lists.new_keys)
        if both_have_free(mates, olds):
            barred = strangers(fields, mates)
            for item in range(items):
                is_keyed = key.firmness >= FIRM and key.hashes[item] != 0
                if is_keyed or (barred[item] and not is_alone):
                    names[members[item]] = 0
    if is_alone and items == 2 and mates[0] == NONE and (names[members[0]] or names[members[1]]):
        pair(mates, wide(0), wide(1))
    for item in range(olds):
        if mates[item] >= olds:
            pair(sibling_mates, members[item], members[mates[item]])


@helper
def _note_keys(pieces: Longs, nodes: Longs, keys: Ints) -> None:
    for item in range(len(pieces)):
        for part in range(MOST_PARTS):
            keys[nodes[item], part] = pieces[item, part]


@kernel
def _given_key(given: Longs, name: int) -> Longs:
    for row in range(len(given)):
        if given[row, 0] == name:
            parts = 1
            while parts < MOST_PARTS and given[row, parts + 1]:
                parts += 1
            return given[row, 1 : parts + 1].copy()
    return zeros(wide(0))


@helper
def _add_examples(old: Tree, lists: Lists, name: int, nodes: Longs, items: int, salt: int) -> int:
    """Append the first items of the longest list of this name. Returns the new length."""
    slot = slot_of(lists.names, len(lists.names), name | 1, salt)
    count, piece = items, lists.longest[slot]
    while lists.names[slot] and count < len(nodes) and old.pieces[piece, KIND] <= EMPTY:
        after = wide(old.pieces[piece, AFTER])
        if local_name(old, piece) != name or after - lists.longest[slot] > _EXAMPLE_PIECES:
            break
        nodes[count], count, piece = piece, count + 1, after
    return count if count > items + 1 else items
