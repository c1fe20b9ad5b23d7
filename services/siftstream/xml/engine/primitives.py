"""What the kernels share: hashing, open addressing and variable-length integers."""

import secrets
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from siftstream.kernels import kernel

Bytes = NDArray[np.uint8]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Floats = NDArray[np.float64]

NONE = -1

# Decides where a key lands in a table and never a result, so no input can be made to pile up.
SALT = secrets.randbits(62)

# Numba compiles a kernel anew for each literal or narrower integer that it is called with.
wide: Callable[[Any], int] = np.int64  # type: ignore[assignment]

# For kernels that allocate nothing: counting references to their arrays would be most of the work.
helper = kernel(_nrt=False, forceinline=True)

# Hashing is unsigned, because to the compiler a signed overflow is undefined.
_ODD = np.uint64(0x2545F4914F6CDD1D)


def view(content: bytes) -> Bytes:
    return np.frombuffer(content, np.uint8)


def grown(array: NDArray[Any], length: int) -> NDArray[Any]:
    """The array itself if it is long enough, or else a copy with zeros after it."""
    if length <= len(array):
        return array
    larger = np.zeros((length + length // 2, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


@helper
def mix(first: int, second: int) -> int:
    """Combine two 64-bit values; their order matters."""
    value = (np.uint64(first) * _ODD + np.uint64(second) + np.uint64(1)) * _ODD
    value = (value ^ (value >> np.uint64(32))) * _ODD
    return wide(value ^ (value >> np.uint64(29)))


@helper
def table_size(keys: int) -> int:
    size = 8
    while size < 2 * keys:
        size *= 2
    return size


@helper
def slot_of(table: Longs, size: int, key: int, salt: int) -> int:
    """Where `key` is, or belongs, in the first `size` places of a table. 0 marks a free place."""
    slot = mix(key, salt) & (size - 1)
    while table[slot] != 0 and table[slot] != key:
        slot = (slot + 1) & (size - 1)
    return slot


@kernel
def numbered(hashes: Longs, salt: int) -> tuple[Longs, int]:
    """Number the distinct hashes from 0, as they first appear. Also gives how many there are."""
    size = table_size(len(hashes))
    table, known = np.zeros(size, np.int64), np.empty(size, np.int64)
    numbers, count = np.empty(len(hashes), np.int64), 0
    for place in range(len(hashes)):
        slot = slot_of(table, size, hashes[place] | 1, salt)
        if table[slot] == 0:
            table[slot], known[slot] = hashes[place] | 1, count
            count += 1
        numbers[place] = known[slot]
    return numbers, count


@kernel
def nones(length: int) -> Longs:
    return np.full(length, NONE, np.int64)


@kernel
def zeros(length: int) -> Longs:
    return np.zeros(length, np.int64)


@kernel
def grouped(numbers: Longs, count: int) -> tuple[Longs, Longs]:
    """The places in `numbers`, sorted by their number, and where each number's places start."""
    starts, places = zeros(count + 2), zeros(len(numbers))
    for number in numbers:
        starts[number + 2] += 1
    for number in range(count):
        starts[number + 2] += starts[number + 1]
    for place in range(len(numbers)):
        places[starts[numbers[place] + 1]] = place
        starts[numbers[place] + 1] += 1
    return places, starts


@helper
def write_number(out: Bytes, at: int, number: int) -> int:
    """Seven bits a byte, the lowest first. Returns the place after it."""
    while number >= 128:
        out[at] = (number & 127) | 128
        number >>= 7
        at += 1
    out[at] = number
    return at + 1


@helper
def read_number(content: Bytes, at: int) -> tuple[int, int]:
    """The number and the place after it; -1 for one that is cut short or too long."""
    number, shift = 0, 0
    while at < len(content) and shift < 35:
        byte = wide(content[at])
        number |= (byte & 127) << shift
        at += 1
        if byte < 128:
            return number, at
        shift += 7
    return -1, at
