"""Which of a collection's texts a run fits on."""

import string
import zlib
from collections import Counter
from collections.abc import Sequence

import numpy as np

from siftstream.docs.engine.arrays import Array
from siftstream.docs.engine.history import History
from siftstream.docs.engine.options import MAX_CLUSTERS, Options

FITTED_DOCUMENTS, FITTED_BYTES = 20_000, 2**26
# More text than this teaches nothing more about a cluster.
_BYTES_A_CLUSTER, _LEAST_BYTES = 2**21, 12 * 2**20
# A pilot is worth its time only beside a sample so many times as large.
_PILOT_BYTES, _PILOTS_IN_A_SAMPLE = 8 * 2**20, 4
# The bytes of what an editor may retype: spaces, quotes, dashes and the ellipsis.
_TYPOGRAPHY = (string.whitespace + string.punctuation + "\xa0‘’“”–—…").encode()


def fitted_sample(texts: Sequence[bytes], options: Options, favoured: Array | None = None) -> Array:
    """Ordered by a hash of the words. So the order of arrival changes nothing, and a growing
    collection keeps most of its sample."""
    copies, keys = Counter[int](), [0] * len(texts)
    for place in sorted(range(len(texts)), key=texts.__getitem__):
        checksum = zlib.crc32(texts[place].translate(None, _TYPOGRAPHY))
        copies[checksum] += 1
        keys[place] = hash((checksum, copies[checksum], options.seed))
    order = np.argsort(np.array(keys, np.int64), kind="stable")
    taken = order if favoured is None else order[np.argsort(~favoured[order], kind="stable")]
    taken = taken[:FITTED_DOCUMENTS]
    enough = max(_LEAST_BYTES, _BYTES_A_CLUSTER * (options.clusters or MAX_CLUSTERS))
    taken = taken[np.cumsum([len(texts[place]) for place in taken]) <= min(enough, FITTED_BYTES)]
    sample: Array = order[np.isin(order, taken)]
    return sample


def favoured_texts(past: History) -> Array:
    """A small topic shows only if all its texts are fitted."""
    runs = [run for run, count in past.recent_runs() if count <= FITTED_DOCUMENTS // 4]
    favoured: Array = past.arrivals >= min(runs, default=np.inf)
    if past.in_emerged.sum() <= FITTED_DOCUMENTS // 4:
        favoured |= past.in_emerged
    return favoured


def pilot_sample(texts: Sequence[bytes], sample: Array) -> Array | None:
    """The start of a large sample, which may be enough."""
    sizes = np.cumsum([len(texts[place]) for place in sample])
    return sample[sizes <= _PILOT_BYTES] if sizes[-1] > _PILOTS_IN_A_SAMPLE * _PILOT_BYTES else None
