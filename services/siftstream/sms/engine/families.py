"""The families of features. Each hashes into its own range of slots."""

from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from siftstream.sms.engine.compiled import Ints, bounds_of, subroutine, top_bits


class Family(IntEnum):
    CHARS2 = 0
    CHARS3 = 1
    WORDS = 2
    SHAPES = 3
    SHAPE_PAIRS = 4
    ROOTS = 5
    PAIRS = 6
    CONTACT = 7
    CONCEPTS = 8
    SENSES = 9
    LINKS = 10
    META = 11
    NETWORK = 12


# The merging rule: each switch, and the families that it puts into the text to be classified.
SWITCHES = {
    "original": [Family.WORDS],
    "normalised": [Family.ROOTS, Family.PAIRS, Family.CONTACT],
    "concepts": [Family.CONCEPTS],
    "senses": [Family.SENSES],
}
FAMILIES = len(Family)
BITS = np.array([13, 15, 15, 12, 14, 15, 16, 15, 13, 13, 13, 8, 10])
# Slot 0 stands for no feature.
FIRST_SLOTS = bounds_of(1 << BITS) + 64
SLOTS = int(FIRST_SLOTS[-1])


def span(family: Family) -> range:
    return range(FIRST_SLOTS[family], FIRST_SLOTS[family + 1])


@subroutine
def slot_of(family: int, hashed: int) -> int:
    return int(FIRST_SLOTS[family]) + top_bits(hashed, BITS[family])


def family_of(slots: NDArray[np.integer]) -> Ints:
    return np.searchsorted(FIRST_SLOTS[1:], slots, "right")


def by_slot(by_family: NDArray[Any]) -> NDArray[Any]:
    return np.repeat(by_family, np.diff(FIRST_SLOTS[1:], prepend=0))
