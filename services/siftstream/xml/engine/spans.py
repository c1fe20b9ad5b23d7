"""Finding, hashing, comparing and copying spans of bytes, for kernels."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from siftstream.xml.engine.primitives import Bytes, helper, mix, wide

_LOW_BITS, _HIGH_BITS = np.uint64(0x0101010101010101), np.uint64(0x8080808080808080)
_SPACE = ord(" ")


@helper
def find(text: Bytes, at: int, byte: int) -> int:
    """The next place of a byte, or else the end. It looks at eight at a time."""
    while at + 8 <= len(text):
        others = np.uint64(_word(text, at)) ^ _LOW_BITS * np.uint64(byte)
        found = (others - _LOW_BITS) & ~others & _HIGH_BITS
        if found:
            return at + wide(trailing_zeros(found)) // 8
        at += 8
    while at < len(text) and text[np.uint64(at)] != byte:
        at += 1
    return at


@helper
def after_blanks(text: Bytes, at: int) -> int:
    """Control characters count as blanks."""
    while at < len(text) and text[np.uint64(at)] <= _SPACE:
        at += 1
    return at


@helper
def _word(text: Bytes, at: int) -> int:
    # With unsigned places, which cannot count from the end, LLVM makes this a single load.
    word = 0
    for byte in range(8):
        word |= wide(text[np.uint64(at + byte)]) << 8 * byte
    return word


@helper
def hash_bytes(text: Bytes, start: int, end: int, salt: int) -> int:
    if end - start < 8:
        word = 0
        for at in range(start, end):
            word = word * 256 + text[np.uint64(at)]
        return mix(salt, word)
    while start + 8 < end:
        salt = mix(salt, _word(text, start))
        start += 8
    return mix(salt, _word(text, end - 8))


@helper
def same_bytes(first: Bytes, start: int, second: Bytes, other: int, length: int) -> bool:
    at = 0
    while at + 8 <= length and _word(first, start + at) == _word(second, other + at):
        at += 8
    while at < length and first[np.uint64(start + at)] == second[np.uint64(other + at)]:
        at += 1
    return at == length


@helper
def copy_bytes(source: Bytes, start: int, target: Bytes, to: int, length: int) -> int:
    """Returns the place in `target` after the copy."""
    for at in range(length):
        target[np.uint64(to + at)] = source[np.uint64(start + at)]
    return to + length
