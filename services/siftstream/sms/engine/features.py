"""Messages as sets of hashed features."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from siftstream.kernels import kernel

SLOTS = 2**19
_MIX = np.uint32(0x9E3779B1)


def code_points(texts: Sequence[str]) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    bounds = np.zeros(len(texts) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)), out=bounds[1:])
    return np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32), bounds


@kernel
def message_features(
    codes: NDArray[np.uint32], seen: NDArray[np.uint8], slots: NDArray[np.int32]
) -> int:
    """Write the distinct character 1- to 5-grams of a message, digits and case folded."""
    count = 0
    window = np.uint64(0)
    for code in codes:
        folded = 48 if 48 <= code <= 57 else code + 32 if 65 <= code <= 90 else code
        window = window << np.uint64(12) | np.uint64(folded & 4095)
        for size in range(1, 6):
            gram = window << np.uint64(64 - 12 * size) >> np.uint64(64 - 12 * size)
            slot = gram * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(45)
            slots[count] = slot
            count += 1 - seen[slot]
            seen[slot] = 1
    for slot in slots[:count]:
        seen[slot] = 0
    return count
