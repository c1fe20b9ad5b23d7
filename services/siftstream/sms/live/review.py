"""Chooses the messages whose labels would teach most."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from siftstream.sms.engine.compiled import Floats, lean_kernel
from siftstream.sms.live import learning
from siftstream.sms.live.corrections import Corrections, Learner
from siftstream.sms.live.digests import template_digests
from siftstream.sms.live.grams import SLOT_BITS, SLOTS, Grams, grams_of, own
from siftstream.sms.live.learning import Weights

# With fewer answers about this traffic, the filter's doubts are no guide yet.
_SPREAD_ANSWERS = 20
_MOST_TEMPLATES = 5000
# How many templates are compared with each other, to choose among them.
_SHORTLIST = 600
_RECENT_ANSWERS = 500
# Cosines from which two texts are of one template, and of one kind of traffic.
_SAME_TEMPLATE, _SAME_TRAFFIC = 0.6, 0.15
# In log-odds: how much likeness to an earlier question counts against doubt.
_VARIETY = 4.0


class Queue(NamedTuple):
    # Places among the texts, the most useful first.
    places: list[int]
    by_doubt: bool


def choose(
    texts: Sequence[str], learner: Learner, corrections: Corrections | None, limit: int
) -> Queue:
    """Of texts that are newest first, one of each template that has no answer."""
    first = np.sort(np.unique(template_digests(texts), return_index=True)[1])[:_MOST_TEMPLATES]
    if len(first) == 0:
        return Queue([], False)
    answered = [c.text for c in corrections.items[-_RECENT_ANSWERS:]] if corrections else []
    pool = [texts[place] for place in first.tolist()]
    vectors = _vectors(grams_of(pool + answered, learner.folds))
    vectors, answers = vectors[: len(pool)], vectors[len(pool) :]
    to_answers = (vectors @ answers.T).toarray()
    nearest = to_answers.max(axis=1, initial=0)
    relevant = np.count_nonzero(to_answers.max(axis=0, initial=0) >= _SAME_TRAFFIC)
    open_ = np.flatnonzero(nearest < _SAME_TEMPLATE)
    if corrections and relevant >= _SPREAD_ANSWERS:
        sureness = np.abs(_log_odds([pool[n] for n in open_], learner, corrections))
        order = np.argsort(sureness, kind="stable")[: min(10 * limit, _SHORTLIST)]
        listed = open_[order]
        picks = _most_doubtful(_cosines(vectors[listed]), sureness[order], limit)
        return Queue(first[listed[picks]].tolist(), True)
    listed = open_[:: len(open_) // _SHORTLIST + 1]
    picks = _most_typical(_cosines(vectors[listed]), nearest[listed], limit)
    return Queue(first[listed[picks]].tolist(), False)


def _vectors(grams: Grams) -> sparse.csr_array:
    """TF-IDF rows of length 1, in which a gram counts once."""
    bounds = grams.bounds[:, SLOTS].copy()
    ones, shape = np.ones(bounds[-1], np.float32), (len(bounds) - 1, 2**SLOT_BITS)
    rows = sparse.csr_array((ones, grams.slots[: bounds[-1]], bounds), shape)
    rows.sum_duplicates()
    rows.data = (np.log(shape[0] / np.bincount(rows.indices)[rows.indices]) + 1).astype(np.float32)
    lengths = np.sqrt((rows * rows).sum(axis=1))
    rows.data /= np.repeat(lengths, np.diff(rows.indptr))
    return rows


def _cosines(vectors: sparse.csr_array) -> NDArray[np.float32]:
    return np.asarray((vectors @ vectors.T).toarray())


def _most_typical(cosines: NDArray[np.float32], nearest: Floats, limit: int) -> list[int]:
    """Each pick brings the rest of the traffic closest to some question."""
    picks: list[int] = []
    left = np.ones(len(cosines), np.bool_)
    while left.any() and len(picks) < limit:
        gains = np.maximum(cosines - nearest, 0).sum(axis=1)
        picks.append(pick := int(np.where(left, gains, -1).argmax()))
        nearest = np.maximum(nearest, cosines[pick])
        left &= cosines[pick] < _SAME_TEMPLATE
        left[pick] = False
    return picks


def _most_doubtful(cosines: NDArray[np.float32], sureness: Floats, limit: int) -> list[int]:
    picks: list[int] = []
    nearest = np.zeros(len(cosines))
    while (left := nearest < _SAME_TEMPLATE).any() and len(picks) < limit:
        picks.append(pick := int(np.where(left, sureness + _VARIETY * nearest, np.inf).argmin()))
        nearest = np.maximum(nearest, cosines[pick])
        nearest[pick] = 1
    return picks


def _log_odds(texts: Sequence[str], learner: Learner, corrections: Corrections) -> Floats:
    """The local model's own, even where it does not count yet."""
    examples, log_odds = learner.examples(texts, ()), np.empty(len(texts))
    _opine(examples.grams, examples.margins, corrections.local.weights, log_odds)
    return log_odds


@lean_kernel
def _opine(grams: Grams, margins: Floats, weights: Weights, log_odds: Floats) -> None:
    for text in range(len(margins)):
        opinion = learning.opinion(own(grams, text)[1], weights)
        log_odds[text] = learning.soften(margins[text]) + opinion
