"""Finds the key of a list: the field, or up to three, by which its items are known.

A candidate must tell most items apart. The one wins that pairs the items with most in common, so
a rank or a price loses to the true key as soon as it changes. `trust` settles what is left open.
"""

from typing import NamedTuple

import numpy as np

from siftstream.kernels import kernel
from siftstream.xml.engine import trust
from siftstream.xml.engine.fields import (
    FEATURE,
    LEVEL,
    OWN_TEXT,
    PATH,
    PIECE,
    Fields,
    shared_weight,
)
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
from siftstream.xml.engine.sequences import pair_equals
from siftstream.xml.engine.tree import Tree, span_of
from siftstream.xml.engine.values import value_hash

MOST_PARTS = 3
_MOST_FIELDS, _MOST_COMBINED, _VALUES_SAMPLED = 64, 8, 8
# The least share of a list's keys that must be distinct. Several fields together are so by luck.
_DISTINCT_IF_NAMED, _DISTINCT, _DISTINCT_IF_COMBINED = 0.5, 0.7, 0.9
_TRUST_PER_LEVEL = 0.9
# What trust is worth when no item is paired, as in a feed whose items are all new.
_PRIOR_EVIDENCE = 0.5
# No combination is tried against a trusted field that pairs this share of what the old items say.
_CONVINCING = 0.75
# What several fields must gain on a rank for each pair of unlike items that it makes, and how much
# of that is waived if it is not named as a key.
_GAIN_PER_MISFIT, _WAIVED = 0.25, 1.2
_ROUNDING = 1 + 1e-9


class Key(NamedTuple):
    # For each item, a hash of its key, or 0 if it has none.
    hashes: Longs
    # For each item and part of the key, the value's piece. The first is 0 unless the key
    # singles the item out.
    pieces: Longs
    firmness: int


# Different keys mean: nothing; different items, unless nearly all else is the same; just that.
LOOSE, FIRM, GIVEN = range(3)


@kernel
def find_key(old: Tree, new: Tree, fields: Fields, given: Longs, salt: int) -> Key:
    """`given` has the paths of the user's key for this list, if there is one."""
    table = _candidates(fields, given, salt)
    parts, firmness = nones(wide(MOST_PARTS)), GIVEN
    if len(given):
        for part in range(len(given)):
            parts[part] = part
    else:
        firmness = _choose(old, new, fields, table, parts, salt)
    hashes, pieces = zeros(fields.items), np.zeros((fields.items, MOST_PARTS), np.int64)
    _read_keys(old, fields, table, parts, wide(0), fields.olds, hashes, pieces)
    _read_keys(new, fields, table, parts, fields.olds, fields.items, hashes, pieces)
    numbers, count = numbered(hashes, salt)
    holders = zeros(2 * count)
    for item in range(fields.items):
        numbers[item] += count if item >= fields.olds else 0
        holders[numbers[item]] += 1
    for item in range(fields.items):
        if not hashes[item] or holders[numbers[item]] > 1:
            pieces[item, 0] = 0
    return Key(hashes, pieces, firmness)


@helper
def _read_keys(
    tree: Tree,
    fields: Fields,
    table: Longs,
    parts: Longs,
    first: int,
    stop: int,
    hashes: Longs,
    pieces: Longs,
) -> None:
    """Only the key is worth hashing as a parser reads it, so that `&apos;` matches `'`."""
    for item in range(first, stop):
        for part in range(MOST_PARTS):
            if parts[part] == NONE:
                break
            if table[parts[part], item] == NONE:
                hashes[item] = 0
                break
            piece = pieces[item, part] = fields.rows[table[parts[part], item], PIECE]
            start, end = span_of(tree, piece)
            hashes[item] = mix(hashes[item], value_hash(tree.text, start, end))


@kernel
def _candidates(fields: Fields, given: Longs, salt: int) -> Longs:
    """For each field that half the items have and none has twice: each item's row, or NONE."""
    _, items, bounds, rows, _, _ = fields
    hashes = zeros(len(rows))
    for row in range(len(rows)):
        hashes[row] = rows[row, PATH]
    paths, count = numbered(hashes, salt)
    holders, latest, columns = zeros(count), nones(count), nones(count)
    for item in range(items):
        for row in range(bounds[item], bounds[item + 1]):
            holders[paths[row]] += -len(rows) if latest[paths[row]] == item else 1
            latest[paths[row]] = item
    width = len(given)
    for row in range(len(rows)):
        path = paths[row]
        for part in range(len(given)):
            columns[path] = part if given[part] == hashes[row] else columns[path]
        is_common = 2 * holders[path] >= items and hashes[row] != OWN_TEXT
        if is_common and columns[path] == NONE and not len(given) and width < _MOST_FIELDS:
            columns[path], width = width, width + 1
    table = np.full((width, len(bounds) - 1), NONE, np.int64)
    for item in range(len(bounds) - 1):
        for row in range(bounds[item + 1] - 1, bounds[item] - 1, -1):
            if columns[paths[row]] != NONE and rows[row, PIECE] != NONE:
                table[columns[paths[row]], item] = row
    return table


@kernel
def _choose(old: Tree, new: Tree, fields: Fields, table: Longs, best: Longs, salt: int) -> int:
    """Write the best key's fields to `best`, and return its firmness."""
    trusts, parts = np.zeros(len(table)), nones(wide(MOST_PARTS))
    combinable, count = nones(wide(_MOST_COMBINED + 1)), 0
    marks, top, firmness = nones(len(fields.weights)), 0.0, LOOSE
    most_evidence, misfits, is_convincing = 0.0, 0, False
    for item in range(fields.olds):
        most_evidence += fields.totals[item]
    for field in range(len(table)):
        trusted, level = _trust(old, new, fields, table[field])
        if trusted == trust.PROSE:
            continue
        parts[0], trusts[field] = field, trusted * _TRUST_PER_LEVEL**level
        is_beaten = trusts[field] * (most_evidence + _PRIOR_EVIDENCE) <= top
        if is_beaten and not misfits:
            continue
        hashes = _hashes(fields, table, parts)
        distinct = _distinct_share(fields, hashes, salt)
        if distinct < 1 and trusted >= trust.PLAIN and count < _MOST_COMBINED:
            count += 1
            combinable[count] = field
        if is_beaten or distinct < (_DISTINCT_IF_NAMED if trusted == trust.NAMED else _DISTINCT):
            continue
        is_rank = trusted >= trust.PLAIN and _counts_places(old, new, fields, table[field])
        evidence, unlike = _evidence(fields, hashes, is_rank and trusted < trust.NAMED, marks, salt)
        score = trusts[field] * (evidence + _PRIOR_EVIDENCE)
        if score > top * _ROUNDING and (evidence or trusted >= trust.PLAIN):
            top, best[0], firmness = score, field, FIRM if trusted >= trust.PLAIN else LOOSE
            misfits = unlike if is_rank else 0
            is_convincing = (
                distinct == 1 and trusted > trust.PLAIN and evidence >= _CONVINCING * most_evidence
            )
    is_settled = top >= trust.PLAIN * most_evidence or is_convincing
    if misfits and count > 1:
        # The items may have been numbered anew, so only the rest of what they say counts.
        fields, is_settled = _disregarding(fields, table[best[0]]), False
        top = _evidence(fields, _hashes(fields, table, best), False, marks, salt)[0]
        waived = _WAIVED if trusts[best[0]] <= trust.PLAIN else 0.0
        top = max(top + _GAIN_PER_MISFIT * misfits - waived, _PRIOR_EVIDENCE)
    # Place 0 of `combinable` is NONE, so the pairs come first and then the triples.
    for third in range(0 if is_settled else count + 1):
        for first in range(1, count + 1):
            for second in range(first + 1, third if third else count + 1):
                parts[0], parts[1] = combinable[first], combinable[second]
                parts[2] = combinable[third]
                score = _combined_score(fields, table, parts, trusts, marks, salt)
                if score > top * _ROUNDING:
                    top, firmness = score, FIRM
                    best[0], best[1], best[2] = parts[0], parts[1], parts[2]
    return firmness


@kernel
def _combined_score(
    fields: Fields, table: Longs, parts: Longs, trusts: Floats, marks: Longs, salt: int
) -> float:
    trusted, size = trust.PLAIN, 0
    for part in parts:
        if part != NONE:
            trusted, size = min(trusted, trusts[part]), size + 1
    # All that an item says is no key to it.
    if fields.bounds[fields.items] <= size * fields.items:
        return 0.0
    hashes = _hashes(fields, table, parts)
    if _distinct_share(fields, hashes, salt) < _DISTINCT_IF_COMBINED:
        return 0.0
    return trusted * _evidence(fields, hashes, False, marks, salt)[0]


@kernel
def _disregarding(fields: Fields, column: Longs) -> Fields:
    olds, items, bounds, rows, weights, totals = fields
    weights = weights.copy()
    for item in range(items):
        weights[rows[column[item], FEATURE]] = 0
    return Fields(olds, items, bounds, rows, weights, totals)


@kernel
def _hashes(fields: Fields, table: Longs, parts: Longs) -> Longs:
    hashes = zeros(table.shape[1])
    for item in range(len(hashes)):
        for part in parts:
            if part != NONE:
                if table[part, item] == NONE:
                    hashes[item] = 0
                    break
                hashes[item] = mix(hashes[item], fields.rows[table[part, item], FEATURE])
    return hashes


@kernel
def _distinct_share(fields: Fields, hashes: Longs, salt: int) -> float:
    """The least on one side, or among the examples. 0 if most items lack the key."""
    numbers, count = numbered(hashes, salt)
    latest, least, keyed = nones(count), 1.0, 0
    sides = wide(0), fields.olds, fields.items, len(hashes)
    for side in range(3):
        distinct = present = 0
        for item in range(sides[side], sides[side + 1]):
            if hashes[item]:
                present, distinct = present + 1, distinct + (latest[numbers[item]] != side)
                latest[numbers[item]] = side
        least = min(least, distinct / present) if present else least
        keyed += present if side < 2 else 0
    return least if 2 * keyed >= fields.items else 0.0


@kernel
def _evidence(
    fields: Fields, hashes: Longs, is_rank: bool, marks: Longs, salt: int
) -> tuple[float, int]:
    """How much the items that this key pairs have in common, and how many pairs are unlike."""
    mates, evidence, unlike = nones(fields.items), 0.0, 0
    pair_equals(hashes[: fields.items], fields.olds, mates, True, salt)
    for item in range(fields.olds):
        if mates[item] != NONE:
            shared = shared_weight(fields, item, mates[item], marks)
            # Ranks pair any two lists, so one that pairs items with little else in common is weak.
            evidence += shared / 2 if is_rank and shared < 1.5 else shared
            # The key itself weighs 1.
            unlike += shared - 1 < (fields.totals[item] - 1) / 2
    return evidence, unlike


@helper
def _trust(old: Tree, new: Tree, fields: Fields, column: Longs) -> tuple[float, int]:
    """The trust in a field, and how many levels it lies below an attribute or a child's text."""
    least, sampled, level = trust.PROSE, 0, 0
    for item in range(fields.items):
        if column[item] != NONE and sampled < _VALUES_SAMPLED:
            tree, row = old if item < fields.olds else new, fields.rows[column[item]]
            level = max(0, row[LEVEL] - 1)
            value = trust.trust_in_value(tree, row[PIECE])
            if not sampled and value >= trust.PLAIN and trust.is_named_as_key(tree, row[PIECE]):
                return trust.NAMED, level
            least, sampled = min(least, value) if sampled else value, sampled + 1
    return least, level


@helper
def _counts_places(old: Tree, new: Tree, fields: Fields, column: Longs) -> bool:
    """Whether the field rises by one from each item to the next, on both sides."""
    previous = NONE
    for item in range(fields.items):
        if column[item] == NONE:
            return False
        tree = old if item < fields.olds else new
        number = trust.whole_number(tree, fields.rows[column[item], PIECE])
        if number == NONE or (item not in (0, fields.olds) and number != previous + 1):
            return False
        previous = number
    return True
