"""A table from 64-bit hashes to flags, for kernels to look names up in."""

import numpy as np

from siftstream.kernels.text import Ints, lean_kernel, subroutine

FLAG_BITS = 16
_FLAGS = (1 << FLAG_BITS) - 1


def key_table(keys: Ints, flags: Ints) -> Ints:
    """An entry is a key with flags for its low bits. A repeated key has all its flags."""
    table = np.zeros(4 << len(keys).bit_length(), np.int64)
    _fill(table, keys, flags)
    return table


@subroutine
def flags_of(table: Ints, key: int) -> int:
    return int(table[_place_of(table, key)] & _FLAGS)


@subroutine
def _place_of(table: Ints, key: int) -> int:
    place = (key >> 40) & (len(table) - 1)
    while table[place] and (table[place] ^ key) >> FLAG_BITS:
        place = (place + 1) & (len(table) - 1)
    return place


@lean_kernel
def _fill(table: Ints, keys: Ints, flags: Ints) -> None:
    for entry in range(len(keys)):
        table[_place_of(table, keys[entry])] |= keys[entry] & ~_FLAGS | flags[entry]
