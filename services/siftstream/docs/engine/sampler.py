"""Collapsed Gibbs sampling for latent Dirichlet allocation, with the paper's Sugeno step.

Prihatini, Putra, Giriantari and Sudarma, "Complete agglomerative hierarchy document's clustering
based on fuzzy Luhn's gibbs latent dirichlet allocation", IJECE 9(3), 2019.
"""

import numpy as np
from scipy import sparse

from siftstream.docs.engine import vectors
from siftstream.docs.engine.arrays import Array, sums_by_label
from siftstream.docs.engine.vectors import WIDTH
from siftstream.kernels import kernel

ALPHA, BETA = 0.1, 0.01
_PREFETCH_TOKENS = 6
_ONE = np.float32(1)


def term_frequency_start(counts: sparse.csr_array, seeds: Array, topics: int) -> Array:
    """Each term's first topic: the seed cluster in which its relative frequency is highest."""
    frequencies = sums_by_label(counts, seeds, topics)
    start: Array = (frequencies / np.maximum(frequencies.sum(1, keepdims=True), 1)).argmax(0)
    return start


class Chain:
    """One Markov chain over the topic of every token in a matrix of counts."""

    def __init__(
        self,
        counts: sparse.csr_array,
        topics: int,
        random: np.random.Generator,
        start: Array | None = None,
        alpha: float = ALPHA,
    ) -> None:
        """`start` gives each term's first topic. Without it, each token's is random."""
        repeats = counts.data.astype(np.int64)
        self.topics, self._alpha, self._random = topics, alpha, random
        self.terms = np.repeat(counts.indices, repeats).astype(np.uint32)
        self.rows = np.concatenate([[0], np.cumsum(repeats)])[counts.indptr]
        first = (
            random.integers(topics, size=len(self.terms)) if start is None else start[self.terms]
        )
        self.assigned = first.astype(np.uint16)
        self._width = -(-topics // WIDTH) * WIDTH
        self._term_topics = _aligned_zeros(counts.shape[1] * self._width)
        np.add.at(self._term_topics, self.terms * np.int64(self._width) + self.assigned, _ONE)
        self._sizes = np.bincount(self.assigned, minlength=topics).astype(np.float64)
        self._weights = _aligned_zeros(self._width)

    def run(self, sweeps: int, fuzzy: bool = False) -> Array:
        """Sweep, and return each document's tokens per topic, averaged over these sweeps."""
        tallies = np.zeros((len(self.rows) - 1, self.topics), np.float32)
        tokens = self.terms, self.rows, self.assigned
        counts = self._term_topics, self._sizes, self._weights
        for _ in range(sweeps):
            seed = np.uint64(self._random.integers(2**63))
            _sweep(*tokens, *counts, tallies, np.float32(self._alpha), seed, fuzzy)
        return tallies / np.float32(max(sweeps, 1))

    def term_counts(self) -> Array:
        """Each term's tokens per topic."""
        return self._term_topics.reshape(-1, self._width)[:, : self.topics]


def _aligned_zeros(size: int) -> Array:
    """A vector that straddles two cache lines takes twice as long to load."""
    spare = np.zeros(size + WIDTH, np.float32)
    return spare[-spare.ctypes.data // spare.itemsize % WIDTH :][:size]


@kernel(error_model="numpy")
def _sweep(
    terms: Array,
    rows: Array,
    assigned: Array,
    term_topics: Array,
    sizes: Array,
    weights: Array,
    tallies: Array,
    alpha: np.float32,
    state: np.uint64,
    fuzzy: bool,
) -> None:
    """Draw each token's topic with odds (term_topics + beta) * weights, leaving the token out.

    Most tokens stay where they are. So the old topic is tried first, against a total that is
    corrected for the token itself, and counts change only when the token moves.
    """
    topics, width = len(sizes), len(weights)
    beta, smoothing = np.float32(BETA), len(term_topics) // width * BETA
    here = np.empty(topics, np.float32)
    odds = np.empty(topics, np.float32)
    weights_without = np.empty(topics, np.float32)
    for document in range(len(rows) - 1):
        first, end = np.uint64(rows[document]), np.uint64(rows[document + 1])
        for topic in range(topics):
            here[topic] = 0
        for token in range(first, end):
            here[assigned[token]] += _ONE
        for topic in range(topics):
            weights[topic], weights_without[topic] = _weights(
                here[topic], sizes[topic], alpha, smoothing
            )
        for token in range(first, end):
            ahead = (
                np.int64(terms[np.uint64(min(np.int64(token) + _PREFETCH_TOKENS, len(terms) - 1))])
                * width
            )
            row, old = np.int64(terms[token]) * width, np.int64(assigned[token])
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            draw = np.float32(np.int32(state >> np.uint64(40))) * np.float32(2.0**-24)
            count = term_topics[np.uint64(row + old)]
            stay = (count - _ONE + beta) * weights_without[np.uint64(old)]
            if fuzzy:
                for topic in range(topics):
                    odds[topic] = (term_topics[np.uint64(row + topic)] + beta) * weights[topic]
                odds[old] = stay
                new = _draw_after_sugeno(odds, draw)
            else:
                lanes = vectors.spread(np.float32(0))
                for block in range(0, width, WIDTH):
                    vectors.prefetch(term_topics, ahead + block)
                    smoothed = vectors.add(
                        vectors.load(term_topics, row + block), vectors.spread(beta)
                    )
                    lanes = vectors.add(
                        lanes, vectors.multiply(smoothed, vectors.load(weights, block))
                    )
                own = (count + beta) * weights[np.uint64(old)]
                point = draw * (vectors.total(lanes) + (stay - own)) - stay
                if point < 0:
                    continue
                # Find the lane among the other topics' odds, and then the topic in that lane.
                lanes = vectors.without(lanes, old & (WIDTH - 1), own)
                reach = vectors.running_sums(lanes)
                new = lane = min(vectors.count_up_to(reach, point), WIDTH - 1)
                point -= vectors.lane_of(reach, lane) - vectors.lane_of(lanes, lane)
                for block in range(0, width - WIDTH, WIDTH):
                    topic = block + lane
                    share = (term_topics[np.uint64(row + topic)] + beta) * weights[np.uint64(topic)]
                    point -= share * np.float32(topic != old)
                    new += WIDTH * (point >= 0)
            # Only rounding leads past the last topic.
            if new == old or new >= topics:
                continue
            assigned[token] = new
            for moved, change in ((np.uint64(old), -_ONE), (np.uint64(new), _ONE)):
                term_topics[np.uint64(row) + moved] += change
                here[moved] += change
                sizes[moved] += change
                weights[moved], weights_without[moved] = _weights(
                    here[moved], sizes[moved], alpha, smoothing
                )
        for topic in range(topics):
            tallies[document, topic] += here[topic]


@kernel(error_model="numpy", inline="always")
def _weights(
    in_document: np.float32, size: float, alpha: np.float32, smoothing: float
) -> tuple[np.float32, np.float32]:
    """A topic's factor in the odds: as the counts stand, and with one of its tokens left out."""
    return (
        (in_document + alpha) / np.float32(size + smoothing),
        (in_document - _ONE + alpha) / np.float32(size - 1 + smoothing),
    )


@kernel(error_model="numpy")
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


@kernel(error_model="numpy")
def _draw_after_sugeno(odds: Array, draw: np.float32) -> int:
    sugeno_step(odds)
    for topic in range(1, len(odds)):
        odds[topic] += odds[topic - 1]
    point, passed = draw * odds[-1], 0
    for topic in range(len(odds)):
        passed += odds[topic] <= point
    return passed
