"""Describes documents by their topics, at several numbers of topics at once."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy import sparse

from siftstream.docs.engine.arrays import Array, main_axes, unit_rows, with_values
from siftstream.docs.engine.kmeans import k_means
from siftstream.docs.engine.lsa import latent_coordinates
from siftstream.docs.engine.neighbours import nearest_neighbours, neighbour_shares, smooth
from siftstream.docs.engine.options import Options
from siftstream.docs.engine.sampler import Chain, Tokens, term_frequency_start

_SCALES = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256)
_SCALES_FOR_ANY_NUMBER = (4, 8, 16, 32, 64)
_LEAST_LATENT_DIMENSIONS = 100
# Of burn-in, and as many are averaged. In a large collection the start is already good.
_LEAST_SWEEPS, _MOST_SWEEPS, _DRAWS = 3, 10, 3_000_000
_SEEDING_ROUNDS = 8
# On a small collection one chain is much a matter of luck, and more of them cost little.
_MOST_CHAINS, _DOCUMENTS_IN_ALL_CHAINS, _TOKENS_IN_ALL_CHAINS = 4, 2000, 400_000


@dataclass(frozen=True)
class Space:
    """Documents as rows of length 1, and each one's shares of its neighbours."""

    points: Array
    shares: sparse.csr_array


class TopicModels:
    """One collection's chains. Each runs once, from a seed of its own, whoever asks for it."""

    def __init__(
        self, counts: sparse.csr_array, weights: sparse.csr_array, options: Options
    ) -> None:
        self._options = options
        dimensions = max(_LEAST_LATENT_DIMENSIONS, min(2 * (options.clusters or 0), _SCALES[-1]))
        with ThreadPoolExecutor(options.threads) as pool:
            neighbours = pool.submit(nearest_neighbours, weights)
            latent = pool.submit(latent_coordinates, weights, dimensions, self._random(0))
            # A word that a document repeats is little new evidence of its topic.
            self._damped = Tokens(with_values(counts, np.floor(1 + np.log2(counts.data))))
        self._neighbours, self._latent = neighbours.result(), latent.result()
        self._chains = _affordable_chains(self._damped.counts)
        self._sweeps = int(np.clip(_DRAWS / len(self._damped.terms), _LEAST_SWEEPS, _MOST_SWEEPS))
        self._mixtures: dict[int, Array] = {}

    def seeded_chains(self, tokens: Tokens, topics: int) -> Iterator[Chain]:
        """Each has a term-frequency start, counted over k-means clusters of latent coordinates."""
        random, points = self._random(topics), unit_rows(self._latent[:, : 2 * topics])
        while True:
            seeds = k_means(points, topics, random, _SEEDING_ROUNDS)
            yield Chain(tokens, topics, random, term_frequency_start(tokens.counts, seeds, topics))

    def space_for(self, clusters: int) -> Space:
        # A chain's topics tend to one size, so the coarse ones hold a large cluster together.
        scales = [scale for scale in _SCALES if clusters / 2 <= scale <= 3 * clusters]
        return self._space(scales, (clusters + 1, 2 * clusters, 4 * clusters), 3 * clusters)

    def space_for_any_number(self) -> Space:
        scales = _SCALES_FOR_ANY_NUMBER
        return self._space(scales, [3 * scale // 2 for scale in scales], scales[-1])

    def _space(self, scales: Sequence[int], latent_scales: Sequence[int], dimensions: int) -> Space:
        # Topics of less than a few documents describe nothing that documents share.
        most = max(scales[0], len(self._latent) // 3)
        scales = [scale for scale in scales if scale <= most]
        latent_scales = [min(scale, most + 1) for scale in latent_scales]
        with ThreadPoolExecutor(self._options.threads) as pool:
            mixtures = list(pool.map(self._mixture, reversed(scales)))
        latent = [unit_rows(self._latent[:, :scale]) for scale in latent_scales]
        both = np.hstack([_centred(mixtures), _centred(latent)])
        points = unit_rows(both @ main_axes(both)[0][:, :dimensions])
        shares = neighbour_shares(self._neighbours, points)
        return Space(smooth(points, shares), shares)

    def _mixture(self, topics: int) -> Array:
        """Square roots of the topic shares, so that a dot product is Hellinger's affinity."""
        if topics not in self._mixtures:
            shares, fuzzy = [], self._options.uses_sugeno_step
            for chain in islice(self.seeded_chains(self._damped, topics), self._chains):
                chain.run(self._sweeps, fuzzy)
                shares.append(chain.run(self._sweeps, fuzzy))
            self._mixtures[topics] = unit_rows(np.sqrt(np.hstack(shares)))
        return self._mixtures[topics]

    def _random(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self._options.seed, 1, purpose])


def _affordable_chains(counts: sparse.csr_array) -> int:
    affordable = min(
        _DOCUMENTS_IN_ALL_CHAINS / counts.shape[0], _TOKENS_IN_ALL_CHAINS / counts.sum()
    )
    return int(np.clip(affordable, 1, _MOST_CHAINS))


def _centred(blocks: list[Array]) -> Array:
    joined = np.hstack(blocks)
    return unit_rows(joined - joined.mean(0))
