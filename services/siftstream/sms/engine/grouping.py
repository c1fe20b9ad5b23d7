"""Near duplicates, and folds that keep them together so that no test message was seen before."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from siftstream.sms.engine.alphabet import CODE, LETTER, SYMBOL, shipped_alphabet
from siftstream.sms.engine.compiled import Cells, Flags, Ints, code_points, lean_kernel, mix

_HASHES = 128
_BANDS = 32
_LEAST_SIMILARITY = 0.5
_GRAM = 5


def near_duplicate_groups(texts: Sequence[str]) -> Ints:
    """Link texts that share half of their letter 5-grams (by MinHash); number the components."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    multipliers = np.random.default_rng(0).integers(
        2**32, size=_HASHES, dtype=np.uint32
    ) | np.uint32(1)
    signatures = np.full((len(texts), _HASHES), 2**32 - 1, np.uint32)
    _sign(*code_points(texts), shipped_alphabet(), multipliers, signatures)
    links = []
    for keys in signatures.view(np.uint64).T[:_BANDS]:
        order = np.argsort(keys, kind="stable")
        pairs = np.stack([order[:-1], order[1:]])[:, keys[order[:-1]] == keys[order[1:]]]
        similarity = (signatures[pairs[0]] == signatures[pairs[1]]).mean(axis=1)
        links.append(pairs[:, similarity >= _LEAST_SIMILARITY])
    first, second = np.concatenate(links, axis=1)
    graph = coo_array((np.ones(len(first), bool), (first, second)), shape=(len(texts),) * 2)
    return np.asarray(connected_components(graph, directed=False)[1], np.int64)


@lean_kernel
def _sign(
    codes: Cells,
    bounds: Ints,
    alphabet: Cells,
    multipliers: NDArray[np.uint32],
    signatures: NDArray[np.uint32],
) -> None:
    for text in range(len(signatures)):
        signature, gram, letters = signatures[text], 0, 0
        for place in range(bounds[text], bounds[text + 1]):
            cell = alphabet[min(codes[place], CODE)]
            if cell & (LETTER | SYMBOL):
                gram = (gram << 12 | cell & 0xFFF) & ((1 << 12 * _GRAM) - 1)
                letters += 1
            if (letters >= _GRAM and cell & (LETTER | SYMBOL)) or place == bounds[text + 1] - 1:
                hashed = np.uint32(mix(0, gram) >> 32)
                for n in range(_HASHES):
                    signature[n] = min(signature[n], np.uint32(hashed * multipliers[n]))


def grouped_folds(groups: Ints, spam: Flags, count: int, random: np.random.Generator) -> Ints:
    """Give each group, largest first, to the fold that has least of its class."""
    sizes = np.bincount(groups)
    mostly_spam = np.bincount(groups, spam) * 2 > sizes
    order = np.lexsort((random.random(len(sizes)), -sizes))
    loads, fold_of_group = [[0] * count, [0] * count], np.zeros(len(sizes), np.int64)
    for group, size, side in zip(
        *(a.tolist() for a in (order, sizes[order], mostly_spam[order])), strict=True
    ):
        fold_of_group[group] = fold = loads[side].index(min(loads[side]))
        loads[side][fold] += size
    return fold_of_group[groups]
