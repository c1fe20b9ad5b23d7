"""The Gibbs sampler beside tomotopy's: one core each, random starts, the same priors and sweeps."""

import time

import numpy as np
from scipy.special import gammaln

from benchmarks.docs import corpora, peers
from benchmarks.docs.quality import counts_of
from benchmarks.report import table
from siftstream.docs.engine.sampler import ALPHA, BETA, Chain, Tokens

ROUNDS, SWEEPS = 10, 10
DOCUMENTS = 5000


def run(data):
    rows = []
    for name in ("bbc_news", "newsgroups20"):
        counts = counts_of(corpora.load(data, name)[0][:DOCUMENTS])
        rows += [{"corpus": name} | compare(counts, topics) for topics in (20, 100)]
    table(f"Gibbs sampling: million tokens per CPU-second over {ROUNDS * SWEEPS} sweeps", rows)


def compare(counts, topics):
    tokens = Tokens(counts)
    chain, model = (
        Chain(tokens, topics, np.random.default_rng(1)),
        peers.tomotopy_model(counts, topics, 1),
    )
    chain.run(1)
    model.train(1, workers=1)
    ours = theirs = 0
    for _ in range(ROUNDS):
        ours += cpu_seconds(lambda: chain.run(SWEEPS))
        theirs += cpu_seconds(lambda: model.train(SWEEPS, workers=1))
    state = tokens.documents, tokens.terms, chain.assigned
    peer_state = (
        np.repeat(np.arange(len(model.docs)), [len(each) for each in model.docs]),
        np.concatenate([each.words for each in model.docs]),
        np.concatenate([each.topics for each in model.docs]),
    )
    millions = len(tokens.terms) * ROUNDS * SWEEPS / 1e6
    return {
        "K": topics,
        "siftstream": millions / ours,
        "tomotopy": millions / theirs,
        "ratio": theirs / ours,
        "log-likelihood per token": f"{likelihood(*state, topics):.3f}",
        "tomotopy's": f"{likelihood(*peer_state, topics):.3f}",
    }


def cpu_seconds(work):
    started = time.process_time()
    work()
    return time.process_time() - started


def likelihood(documents, terms, assigned, topics):
    """log p(words, topics) per token, worked out alike for both from their assignments."""
    by_document = np.zeros((documents.max() + 1, topics))
    by_topic = np.zeros((topics, terms.max() + 1))
    np.add.at(by_document, (documents, assigned), 1)
    np.add.at(by_topic, (assigned, terms), 1)
    return (_dirichlet(by_document, ALPHA) + _dirichlet(by_topic, BETA)) / len(terms)


def _dirichlet(rows, prior):
    total = prior * rows.shape[1]
    inner = (gammaln(rows + prior) - gammaln(prior)).sum()
    return inner - (gammaln(rows.sum(1) + total) - gammaln(total)).sum()
