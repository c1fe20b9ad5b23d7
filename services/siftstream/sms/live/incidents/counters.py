"""Counts that fade by record time, in tables of fixed size.

A table is set-associative. A new key takes the slot of the least count in its bucket, so a flood
of things seen once displaces only its like.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from siftstream.kernels.intrinsics import prefetch
from siftstream.kernels.text import Cells, subroutine, top_bits

Table: TypeAlias = NDArray[Any]

# The time constant of `count`.
HOUR = 3600
ABSENT = -1
_WAYS = 4
# What every table's slot begins with.
SLOT = [("key", "<i8"), ("time", "<u4"), ("count", "<f4")]


def new_cache() -> Cells:
    return np.zeros(2**21, np.int32)


@subroutine
def is_new(cache: Cells, key: int) -> bool:
    """Whether a key is missing from those seen last, which it then joins."""
    place, mark = _place_in(cache, key), np.int32(key)
    was, cache[place] = cache[place], mark
    return bool(was != mark)


@subroutine
def prefetch_mark(cache: Cells, key: int) -> None:
    prefetch(cache, _place_in(cache, key))


@subroutine
def prefetch_bucket(table: Table, key: int) -> None:
    first = _bucket(table, key)
    for slot in range(first, first + _WAYS):
        prefetch(table, slot)


@subroutine
def slot_of(table: Table, key: int) -> int:
    first = _bucket(table, key)
    for slot in range(first, first + _WAYS):
        if table[slot].key == key:
            return slot
    return ABSENT


@subroutine
def weakest_slot(table: Table, key: int, now: int) -> int:
    first = chosen = _bucket(table, key)
    least = math.inf
    for slot in range(first, first + _WAYS):
        worth = table[slot].count / (HOUR + max(0, now - int(np.int64(table[slot].time))))
        if worth < least:
            chosen, least = slot, worth
    return chosen


@subroutine
def fading(since: int, until: int, constant: int) -> float:
    """What is left of a count. A late message is faded in the same way before it is added."""
    seconds = np.int64(until) - np.int64(since)
    return math.exp(-seconds / constant) if seconds > 0 else 1.0


@subroutine
def _place_in(cache: Cells, key: int) -> int:
    return top_bits(key, 32) & (len(cache) - 1)


@subroutine
def _bucket(table: Table, key: int) -> int:
    return top_bits(key, 32) * _WAYS & (len(table) - 1)
