"""Collapsed Gibbs sampling for latent Dirichlet allocation, with the paper's Sugeno step.

Prihatini, Putra, Giriantari and Sudarma, "Complete agglomerative hierarchy document's clustering
based on fuzzy Luhn's gibbs latent dirichlet allocation", IJECE 9(3), 2019.
"""

import numpy as np
from scipy import sparse

from siftstream.docs.engine import vectors
from siftstream.docs.engine.arrays import Array, row_of_each_entry, sums_by_label
from siftstream.docs.engine.vectors import WIDTH
from siftstream.kernels import kernel
from siftstream.kernels.intrinsics import prefetch

ALPHA, BETA = 0.1, 0.01
_SIDE_BY_SIDE = 16
_ONE, _ALPHA, _BETA = np.float32(1), np.float32(ALPHA), np.float32(BETA)


def term_frequency_start(counts: sparse.csr_array, seeds: Array, topics: int) -> Array:
    """Each term's first topic: the seed cluster in which its relative frequency is highest."""
    frequencies = sums_by_label(counts, seeds, topics)
    start: Array = (frequencies / np.maximum(frequencies.sum(1, keepdims=True), 1)).argmax(0)
    return start


class Tokens:
    """A matrix of counts as steps, each with one token from each of up to 16 documents.

    A draw is a long chain of dependent instructions. The draws of a step do not see each other's
    results, so the processor overlaps them. Each still sees its own document exactly.
    """

    def __init__(self, counts: sparse.csr_array) -> None:
        self.counts, repeats = counts, counts.data.astype(np.int64)
        documents = np.repeat(row_of_each_entry(counts), repeats)
        lengths = np.bincount(documents, minlength=counts.shape[0])
        longest_first = np.argsort(-lengths, kind="stable")
        group_lengths = lengths[longest_first[::_SIDE_BY_SIDE]]
        first_steps = (np.cumsum(group_lengths) - group_lengths)[
            np.argsort(longest_first) // _SIDE_BY_SIDE
        ]
        steps = (
            np.arange(len(documents)) + (first_steps - (np.cumsum(lengths) - lengths))[documents]
        )
        order = np.argsort(steps, kind="stable")
        self.documents = documents[order].astype(np.uint32)
        self.terms = np.repeat(counts.indices, repeats)[order].astype(np.uint32)
        self.step_ends = np.cumsum(np.bincount(steps)).astype(np.uint64)


class Chain:
    """One Markov chain over the topic of every token."""

    def __init__(
        self, tokens: Tokens, topics: int, random: np.random.Generator, start: Array | None = None
    ) -> None:
        """`start` gives each term's first topic. Without it, each token's is random."""
        self.tokens, self.topics, self._random = tokens, topics, random
        first = (
            random.integers(topics, size=len(tokens.terms))
            if start is None
            else start.astype(np.uint32).take(tokens.terms)
        )
        self.assigned = first.astype(np.uint32, copy=False)
        self._width = width = -(-topics // WIDTH) * WIDTH
        self._by_document = self._tally(tokens.documents, tokens.counts.shape[0])
        self._by_term = self._tally(tokens.terms, tokens.counts.shape[1])
        # Topics that only fill the last vector are infinitely large, so their odds are 0.
        self._sizes = np.full(width, np.inf)
        sizes = self._rows(self._by_document).sum(0, np.float64)
        self._sizes[:topics] = sizes + BETA * tokens.counts.shape[1]

    def run(self, sweeps: int, fuzzy: bool = False) -> Array:
        """Sweep, and return each document's tokens per topic, averaged over these sweeps."""
        tokens, width = self.tokens, self._width
        # Odds are summed down each lane and then across lanes. Rounding may overshoot by one.
        topic_at = np.append(np.arange(width).reshape(-1, WIDTH).T, width).astype(np.uint32)
        layout = tokens.documents, tokens.terms, tokens.step_ends, topic_at
        state = self.assigned, self._by_document, self._by_term, self._sizes
        scratch = _aligned_zeros(width), _aligned_zeros(width), np.zeros(_SIDE_BY_SIDE, np.uint32)
        totals = np.zeros_like(self._by_document)
        for seed in self._random.integers(2**64, size=sweeps, dtype=np.uint64):
            _sweep(*layout, *state, *scratch, self.topics, seed, fuzzy)
            totals += self._by_document
        return self._rows(totals) / np.float32(max(sweeps, 1))

    def term_counts(self) -> Array:
        """Each term's tokens per topic."""
        return self._rows(self._by_term)

    def _rows(self, flat: Array) -> Array:
        return flat.reshape(-1, self._width)[:, : self.topics]

    def _tally(self, rows: Array, count: int) -> Array:
        tally = _aligned_zeros(count * self._width)
        _add_up(rows, self.assigned, self._width, tally)
        return tally


def _aligned_zeros(size: int) -> Array:
    """A vector that straddles two cache lines takes twice as long to load."""
    spare = np.zeros(size + WIDTH, np.float32)
    return spare[-spare.ctypes.data // spare.itemsize % WIDTH :][:size]


@kernel(_nrt=False)
def _add_up(rows: Array, topics: Array, width: int, tally: Array) -> None:
    for token in range(len(rows)):
        tally[np.uint64(rows[token] * width + topics[token])] += _ONE


@kernel(error_model="numpy", _nrt=False)
def _sweep(
    documents: Array,
    terms: Array,
    step_ends: Array,
    topic_at: Array,
    assigned: Array,
    by_document: Array,
    by_term: Array,
    sizes: Array,
    inverse_sizes: Array,
    odds: Array,
    drawn: Array,
    topics: int,
    state: np.uint64,
    fuzzy: bool,
) -> None:
    """Draw each token's topic with odds (by_document + alpha) * (by_term + beta) / sizes, all
    three without the token itself. Indices are unsigned, which spares a test on each use."""
    zero, width, lane_count = np.uint64(0), np.uint64(len(sizes)), np.uint64(WIDTH)
    first = zero
    for topic in range(width):
        inverse_sizes[topic] = 1 / sizes[topic]
    for end in step_ends:
        for token in range(first, end):
            document, term, old = documents[token] * width, terms[token] * width, assigned[token]
            own = (by_document[document + old] - _ONE + _ALPHA) * (
                by_term[term + old] - _ONE + _BETA
            )
            own /= np.float32(sizes[old] - 1)
            ahead = token + np.uint64(_SIDE_BY_SIDE)
            coming = terms[ahead if ahead < step_ends[-1] else token] * width
            lanes = vectors.spread(np.float32(0))
            for block in range(zero, width, lane_count):
                prefetch(by_term, coming + block)
                in_document = vectors.load(by_document, document + block) + vectors.spread(_ALPHA)
                of_term = vectors.load(by_term, term + block) + vectors.spread(_BETA)
                product = in_document * of_term * vectors.load(inverse_sizes, block)
                product = vectors.with_lane(product, old - block, own)
                vectors.store(odds, block, product)
                lanes = lanes + product
            if fuzzy:
                sugeno_step(odds[:topics])
                lanes = vectors.spread(np.float32(0))
                for block in range(zero, width, lane_count):
                    lanes = lanes + vectors.load(odds, block)
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            uniform = np.float32(np.int32(state >> np.uint64(40))) * np.float32(2.0**-24)
            reach = vectors.running_sums(lanes)
            point, reach = (
                vectors.spread_last(reach) * vectors.spread(uniform),
                vectors.shifted(reach),
            )
            passed = zero
            for block in range(zero, width, lane_count):
                reach = reach + vectors.load(odds, block)
                passed += vectors.count_up_to(reach, point)
            drawn[token - first] = topic_at[passed] if topic_at[passed] < topics else old
        for token in range(first, end):
            document, term = documents[token] * width, terms[token] * width
            old, new = assigned[token], drawn[token - first]
            assigned[token] = new
            for moved, change in ((old, -_ONE), (new, _ONE)):
                by_document[document + moved] += change
                by_term[term + moved] += change
                sizes[moved] += change
                inverse_sizes[moved] = _ONE / np.float32(sizes[moved])
        first = end


@kernel(error_model="numpy", _nrt=False)
def sugeno_step(odds: Array) -> None:
    """Pull each value towards the mean, by triangular membership over minimum, mean, maximum."""
    low = high = odds[0]
    mean = np.float32(0)
    for value in odds:
        low, high, mean = min(low, value), max(high, value), mean + value
    # Smoothing keeps every value above zero, so this is the rule's constant too.
    mean /= np.float32(len(odds))
    if low < mean < high:
        rise, fall = _ONE / (mean - low), _ONE / (high - mean)
        for topic in range(len(odds)):
            membership = min((odds[topic] - low) * rise, (high - odds[topic]) * fall)
            odds[topic] += membership * (mean - odds[topic])
