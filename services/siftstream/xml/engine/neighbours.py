"""Orders the documents that a profile finds equally near by what they say."""

from collections.abc import Sequence

import numpy as np

from siftstream.kernels import kernel
from siftstream.xml.engine.features import Bag
from siftstream.xml.engine.primitives import Longs, mix
from siftstream.xml.engine.scanner import TEXT
from siftstream.xml.engine.tree import ENTRY_KIND, MEANING, Tree

_BINS = 16


def sketch_of(tree: Tree) -> bytes:
    """A one-permutation MinHash of the document's values: like ones agree in more of its bins."""
    return _least_hashes(tree.entries).astype("<u2").tobytes()


def agreement(sketch: bytes, others: Sequence[bytes]) -> Longs:
    rows = np.frombuffer(b"".join(others), "<u2").reshape(-1, _BINS)
    agreed: Longs = (rows == np.frombuffer(sketch, "<u2")).sum(axis=1)
    return agreed


def distance(bag: Bag, other: Bag) -> float:
    _, mine, theirs = np.intersect1d(bag.features, other.features, True, return_indices=True)
    overlap = np.minimum(bag.counts[mine], other.counts[theirs]).sum()
    return float(1 - overlap / (bag.counts.sum() + other.counts.sum() - overlap))


@kernel
def _least_hashes(entries: Longs) -> Longs:
    least = np.zeros(_BINS, np.int64)
    for entry in range(len(entries)):
        if entries[entry, ENTRY_KIND] >= TEXT:
            value = mix(entries[entry, MEANING], entries[entry, ENTRY_KIND])
            place = value % _BINS
            least[place] = min(least[place], -abs(value // _BINS))
    return least
