"""Orders the documents that a profile finds equally near by what they say."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from siftstream.kernels import kernel
from siftstream.xml.engine.features import Bag
from siftstream.xml.engine.primitives import Longs, mix
from siftstream.xml.engine.scanner import TEXT
from siftstream.xml.engine.tree import ENTRY_KIND, MEANING

_BINS = 16


@kernel
def least_hashes(entries: Longs) -> NDArray[np.uint16]:
    """A one-permutation MinHash of a document's values: like ones agree in more of its bins."""
    least = np.zeros(_BINS, np.int64)
    for entry in range(len(entries)):
        if entries[entry, ENTRY_KIND] >= TEXT:
            value = mix(entries[entry, MEANING], entries[entry, ENTRY_KIND])
            place = value % _BINS
            least[place] = min(least[place], -abs(value // _BINS))
    return least.astype(np.uint16)


def agreement(sketch: bytes, others: Sequence[bytes]) -> Longs:
    rows = np.frombuffer(b"".join(others), np.uint16).reshape(-1, _BINS)
    agreed: Longs = (rows == np.frombuffer(sketch, np.uint16)).sum(axis=1)
    return agreed


def distance(bag: Bag, other: Bag) -> float:
    _, mine, theirs = np.intersect1d(bag.features, other.features, True, return_indices=True)
    overlap = np.minimum(bag.counts[mine], other.counts[theirs]).sum()
    return float(1 - overlap / (bag.counts.sum() + other.counts.sum() - overlap))
