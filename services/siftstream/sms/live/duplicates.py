"""Finds the corrections that a text resembles, by locality-sensitive hashing of its sketch."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from siftstream.sms.engine.compiled import Cells, Flags, Ints, lean_kernel, mix, subroutine
from siftstream.sms.live.grams import LETTERS, SKETCH, Grams, Shorts, own

NONE = -1
# What a correction decides.
HAM, SPAM = 1, 2

_NEAR_DUPLICATE = 0.5
# Of a sketch's places, how many must agree for a resemblance, and for one wording.
_AGREEING, _TWINS_AGREEING = 9, 14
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
    """An index of texts, oldest first, each with its label, its contacts and its names."""

    def __init__(self, grams: Grams, spam: Flags, contacts: Ints, names: Grams) -> None:
        naming = np.empty(len(grams.letters), np.bool_)
        _mark_names(grams, names, np.zeros(2**16, np.int32), naming)
        self._known = grams, contacts, naming
        self.by_text = _table(grams.sketches, np.zeros_like(contacts), spam)
        self._by_contacts = _table(grams.sketches, contacts, np.zeros_like(spam))

    def newest(self, grams: Grams, contacts: Ints) -> Ints:
        """For each text, the newest near duplicate whose contacts and names it has, or `NONE`."""
        found, stamps = np.empty_like(contacts), np.zeros((2, 2**16), np.int32)
        _find_newest(grams, contacts, self._by_contacts, self._known, stamps, found)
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
def resembled(sketch: Shorts, table: Table) -> tuple[int, int]:
    """A text of ham and one of spam with which this one shares a good part of its letters."""
    marked, ham, spam = 0, NONE, NONE
    for band in range(_BANDS):
        key = _key(table, sketch, band, 0)
        marked |= (table.marks[np.uint32(key >> 3)] >> (key & 7) & 1) << band
    while marked:
        bucket = _key(table, sketch, trailing_zeros(marked), 0) // _MARKS_A_BUCKET
        marked &= marked - 1
        ham = _closest(sketch, table, table.heads[bucket, 0], ham)
        spam = _closest(sketch, table, table.heads[bucket, 1], spam)
    return ham, spam


@subroutine
def _closest(sketch: Shorts, table: Table, entry: int, best: int) -> int:
    """Of a chain's texts and the best so far. A twin is close enough."""
    most = _AGREEING - 1 if best == NONE else _agreeing(sketch, table.sketches[best])
    for _ in range(_WALK):
        if entry == NONE or most >= _TWINS_AGREEING:
            break
        agreeing = _agreeing(sketch, table.sketches[entry // _BANDS])
        if agreeing > most:
            best, most = entry // _BANDS, agreeing
        entry = table.older[entry]
    return best


@subroutine
def are_twins(one: Shorts, other: Shorts) -> bool:
    """Whether two sketches may be of one wording."""
    return _agreeing(one, other) >= _TWINS_AGREEING


@subroutine
def _agreeing(one: Shorts, other: Shorts) -> int:
    count = np.uint8(0)
    for n in range(len(one)):
        count = np.uint8(count + (one[n] == other[n]))
    return int(count)


@lean_kernel
def _mark_names(known: Grams, names: Grams, stamps: Cells, naming: Flags) -> None:
    for text in range(len(known.sketches)):
        letters, slots, _ = own(names, text)
        for gram in letters[: len(slots)]:
            stamps[gram] = text + 1
        for place in range(known.bounds[text, LETTERS], known.bounds[text + 1, LETTERS]):
            naming[place] = stamps[known.letters[place]] == text + 1


@lean_kernel
def _find_newest(
    grams: Grams,
    contacts: Ints,
    table: Table,
    known: tuple[Grams, Ints, Flags],
    stamps: Cells,
    found: Ints,
) -> None:
    """A gram is in the text, or was counted for a candidate, if it bears their stamp."""
    known_grams, known_contacts, naming = known
    stamp = 0
    for text in range(len(found)):
        stamp += 1
        own_stamp, distinct, newest = stamp, 0, NONE
        for gram in own(grams, text)[0]:
            distinct += stamps[0, gram] != own_stamp
            stamps[0, gram] = own_stamp
        for band in range(_BANDS):
            key = _key(table, grams.sketches[text], band, contacts[text])
            entry, steps = table.heads[key // _MARKS_A_BUCKET, 0], 0
            while entry != NONE and steps < _WALK and entry // _BANDS > newest:
                other = entry // _BANDS
                if known_contacts[other] == contacts[text]:
                    stamp += 1
                    shared, union, lacks_name = 0, distinct, False
                    start, end = known_grams.bounds[other : other + 2, LETTERS]
                    for place in range(start, end):
                        gram = known_grams.letters[place]
                        is_new, is_own = stamps[1, gram] != stamp, stamps[0, gram] == own_stamp
                        stamps[1, gram] = stamp
                        shared += is_new & is_own
                        union += is_new & (not is_own)
                        lacks_name |= naming[place] & (not is_own)
                    if shared >= _NEAR_DUPLICATE * union and not lacks_name:
                        newest = other
                entry, steps = table.older[entry], steps + 1
        found[text] = newest
