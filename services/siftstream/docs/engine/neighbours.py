"""Each document's most similar documents by TF-IDF, and smoothing over those links."""

import numpy as np
from scipy import sparse

from siftstream.docs.engine.arrays import Array, parts_of, row_of_each_entry, unit_rows, with_values
from siftstream.kernels import kernel

_NEIGHBOURS = 15
# A search takes a document's terms from the rarest on, and stops after this many matches.
_SEARCH_BUDGET = 30_000
_SHARE_OF_NEIGHBOURS = 0.8
_SMOOTHING_STEPS = 6


def nearest_neighbours(weights: sparse.csr_array, asked: Array | None = None) -> Array:
    """Rows of document numbers, filled up with -1. The columns must run from rare to common.

    Only the rows that are `asked` for are searched, if that mask is given.
    """
    by_term = weights.T.tocsr()
    found = np.full((weights.shape[0], _NEIGHBOURS), -1, np.int32)
    searched = np.arange(len(found)) if asked is None else np.flatnonzero(asked)
    _search(*parts_of(weights), *parts_of(by_term), searched, found)
    return found


def neighbour_shares(neighbours: Array, points: Array) -> sparse.csr_array:
    """Links in both directions, in rows that sum to 1.

    A link counts as far as the topics agree too, so a rare word shared by chance joins nothing.
    """
    agreement = np.stack([np.einsum("ij,ij->i", points, points[n]) for n in neighbours.T], axis=1)
    rows, places = np.nonzero((neighbours >= 0) & (agreement > 0))
    entries = agreement[rows, places], (rows, neighbours[rows, places])
    links = sparse.csr_array(entries, shape=(len(points), len(points)))
    links = links + links.T
    return with_values(links, links.data / links.sum(1)[row_of_each_entry(links)])


def smooth(points: Array, shares: sparse.csr_array) -> Array:
    """Personalised PageRank: each point is drawn to its neighbours, and held by where it began."""
    smoothed, anchors = points, (1 - _SHARE_OF_NEIGHBOURS) * points
    for _ in range(_SMOOTHING_STEPS):
        smoothed = _SHARE_OF_NEIGHBOURS * (shares @ smoothed) + anchors
    return unit_rows(smoothed)


@kernel
def _search(
    rows: Array,
    terms: Array,
    weights: Array,
    columns: Array,
    documents: Array,
    term_weights: Array,
    searched: Array,
    found: Array,
) -> None:
    count, wanted = found.shape
    scores, best = np.zeros(count, np.float32), np.zeros(wanted, np.float32)
    for document in searched:
        spent = np.int64(0)
        for entry in range(rows[document], rows[document + 1]):
            first, end = columns[terms[entry]], columns[terms[entry] + 1]
            weight = weights[entry]
            for match in range(first, end):
                scores[documents[match]] += weight * term_weights[match]
            spent += np.int64(end - first)
            if spent > _SEARCH_BUDGET:
                break
        scores[document] = least = np.float32(0)
        for place in range(wanted):
            best[place] = 0
        # Starting from the document itself spreads ties, so that copies do not all pick the same.
        for begin, end in ((document, count), (0, document)):
            for other in range(np.uint32(begin), np.uint32(end)):
                if scores[other] > least:
                    place = wanted - 1
                    while place and best[place - 1] < scores[other]:
                        best[place], found[document, place] = (
                            best[place - 1],
                            found[document, place - 1],
                        )
                        place -= 1
                    best[place], found[document, place] = scores[other], other
                    least = best[wanted - 1]
                scores[other] = 0
