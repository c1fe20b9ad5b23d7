"""Finds the corrections that a text resembles, by locality-sensitive hashing of its sketch."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from siftstream.sms.engine.compiled import Cells, Flags, Ints, lean_kernel, mix, subroutine
from siftstream.sms.live.grams import SKETCH, Grams, Shorts

NONE = -1
# Bits of what `resembled` gives.
HAM, SPAM = 1, 2

_NEAR_DUPLICATE = 0.5
# Of a sketch's places, how many must agree for a resemblance.
_AGREEING = 9
_BANDS = SKETCH // 2
# Thousands of corrections may share a template; a search looks only at a bucket's newest.
_WALK = 8
_MARKS_A_BUCKET = 32


class Table(NamedTuple):
    """Chains of entries, newest first. Entry `n` is band `n % _BANDS` of text `n // _BANDS`."""

    marks: NDArray[np.uint8]  # a bit for each key: small enough to stay in the cache
    heads: Cells  # by bucket and label
    older: Cells
    sketches: Shorts


class Duplicates:
    """An index of texts, oldest first, each with its label and a hash of its contacts."""

    def __init__(self, grams: Grams, spam: Flags, contacts: Ints) -> None:
        self._grams, self._contacts = grams, contacts
        self.by_text = _table(grams.sketches, np.zeros_like(contacts), spam)
        self._by_contacts = _table(grams.sketches, contacts, np.zeros_like(spam))

    def newest(self, grams: Grams, contacts: Ints) -> Ints:
        """For each text, the newest near duplicate that has the same contacts, or `NONE`."""
        found, stamps = np.empty_like(contacts), np.zeros((2, 2**16), np.int32)
        _find_newest(grams, contacts, self._by_contacts, self._grams, self._contacts, stamps, found)
        return found


def _table(sketches: Shorts, salts: Ints, spam: Flags) -> Table:
    entries = len(sketches) * _BANDS
    buckets = 1 << max(entries.bit_length(), 10)
    marks = np.zeros(buckets * _MARKS_A_BUCKET // 8, np.uint8)
    heads = np.full((buckets, 2), NONE, np.int32)
    table = Table(marks, heads, np.empty(entries, np.int32), sketches)
    _fill(table, salts, spam)
    return table


@subroutine
def _key(table: Table, sketch: Shorts, band: int, salt: int) -> int:
    both = band << 32 | np.int64(sketch[2 * band]) << 16 | sketch[2 * band + 1]
    return int(mix(both, salt) >> 36 & len(table.marks) * 8 - 1)


@lean_kernel
def _fill(table: Table, salts: Ints, spam: Flags) -> None:
    for entry in range(len(table.older)):
        text = entry // _BANDS
        key = _key(table, table.sketches[text], entry % _BANDS, salts[text])
        table.marks[key >> 3] |= 1 << (key & 7)
        head = key // _MARKS_A_BUCKET, int(spam[text])
        table.older[entry] = table.heads[head]
        table.heads[head] = entry


@subroutine
def resembled(sketch: Shorts, table: Table) -> int:
    """The labels of the texts with which this one shares a good part of its letters."""
    marked = found = 0
    for band in range(_BANDS):
        key = _key(table, sketch, band, 0)
        marked |= (table.marks[np.uint32(key >> 3)] >> (key & 7) & 1) << band
    while marked:
        bucket = _key(table, sketch, trailing_zeros(marked), 0) // _MARKS_A_BUCKET
        marked &= marked - 1
        for label in range(2):
            entry, steps = table.heads[bucket, label], 0
            while entry != NONE and steps < _WALK and not found >> label & 1:
                found |= (_agreeing(sketch, table.sketches[entry // _BANDS]) >= _AGREEING) << label
                entry, steps = table.older[entry], steps + 1
    return found


@subroutine
def _agreeing(one: Shorts, other: Shorts) -> int:
    count = np.uint8(0)
    for n in range(len(one)):
        count = np.uint8(count + (one[n] == other[n]))
    return int(count)


@lean_kernel
def _find_newest(
    grams: Grams,
    contacts: Ints,
    table: Table,
    known: Grams,
    known_contacts: Ints,
    stamps: Cells,
    found: Ints,
) -> None:
    """A gram is in the text, or was counted for a candidate, if it bears their stamp."""
    stamp = 0
    for text in range(len(found)):
        stamp += 1
        own, distinct, newest = stamp, 0, NONE
        for gram in grams.letters[grams.bounds[text, 0] : grams.bounds[text + 1, 0]]:
            distinct += stamps[0, gram] != own
            stamps[0, gram] = own
        for band in range(_BANDS):
            key = _key(table, grams.sketches[text], band, contacts[text])
            entry, steps = table.heads[key // _MARKS_A_BUCKET, 0], 0
            while entry != NONE and steps < _WALK and entry // _BANDS > newest:
                other = entry // _BANDS
                if known_contacts[other] == contacts[text]:
                    stamp += 1
                    shared, union = 0, distinct
                    for gram in known.letters[known.bounds[other, 0] : known.bounds[other + 1, 0]]:
                        is_new, is_own = stamps[1, gram] != stamp, stamps[0, gram] == own
                        stamps[1, gram] = stamp
                        shared += is_new & is_own
                        union += is_new & (not is_own)
                    if shared >= _NEAR_DUPLICATE * union:
                        newest = other
                entry, steps = table.older[entry], steps + 1
        found[text] = newest
