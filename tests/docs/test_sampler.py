import itertools

import numpy as np
import pytest
from scipy import sparse
from scipy.special import gammaln

from siftstream.docs.engine.sampler import (
    ALPHA,
    BETA,
    Chain,
    Tokens,
    sugeno_step,
    term_frequency_start,
)


def tokens_of(counts):
    return Tokens(sparse.csr_array(np.array(counts, np.float32)))


@pytest.mark.parametrize("topics", [3, 20])
def test_draws_follow_the_exact_posterior(topics):
    tokens = tokens_of([[2, 1]])
    exact = np.zeros((topics,) * 3)
    for state in itertools.product(range(topics), repeat=3):
        counts = np.zeros((topics, 2))
        np.add.at(counts, (list(state), tokens.terms), 1)
        sizes = counts.sum(1)
        logs = gammaln(sizes + ALPHA) + gammaln(counts + BETA).sum(1) - gammaln(sizes + 2 * BETA)
        exact[state] = np.exp(logs.sum())
    exact /= exact.sum()
    chain, seen = Chain(tokens, topics, np.random.default_rng(0)), np.zeros_like(exact)
    for _ in range(8000):
        chain.run(3)
        seen[tuple(chain.assigned)] += 1 / 8000
    for subscripts in ("iii->", "iij->", "ijj->"):
        assert np.einsum(subscripts, seen) == pytest.approx(np.einsum(subscripts, exact), abs=0.02)
    assert seen.sum((0, 1)) == pytest.approx(1 / topics, rel=0.25)


@pytest.mark.parametrize(("topics", "fuzzy"), [(1, False), (16, False), (37, False), (5, True)])
def test_counts_always_match_the_assignments(topics, fuzzy):
    random = np.random.default_rng(topics)
    counts = random.poisson(random.random((50, 1)) ** 3, (50, 30))
    chain = Chain(tokens_of(counts), topics, random)
    assert chain.run(10, fuzzy).sum(1) == pytest.approx(counts.sum(1))
    expected = np.zeros((30, topics))
    np.add.at(expected, (chain.tokens.terms, chain.assigned), 1)
    assert (chain.term_counts() == expected).all()
    assert (expected.sum(1) == counts.sum(0)).all()


def test_no_step_holds_two_tokens_of_one_document():
    tokens = tokens_of(np.random.default_rng(0).poisson(0.5, (70, 20)))
    for step in np.split(tokens.documents, tokens.step_ends[:-1].astype(int)):
        assert len(set(step)) == len(step) <= 16


def test_the_sugeno_step_pulls_middling_odds_to_the_mean():
    odds = np.array([1, 2, 4, 9], np.float32)
    sugeno_step(odds)
    assert odds == pytest.approx([1, 2 + (4 - 2) / 3, 4, 9])


def test_a_term_starts_where_its_relative_frequency_is_highest():
    counts = sparse.csr_array(np.array([[8, 2, 0], [0, 1, 1]], np.float32))
    assert term_frequency_start(counts, np.array([0, 1]), 2).tolist() == [0, 1, 1]
