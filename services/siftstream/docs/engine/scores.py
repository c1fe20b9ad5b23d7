"""How well clusters agree with labels, and how well their topics predict unseen words."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from siftstream.docs.engine.arrays import Array, row_of_each_entry, with_values
from siftstream.docs.engine.clustering import Clustering, selected_counts
from siftstream.docs.engine.corpus import Corpus
from siftstream.docs.engine.model import encoded
from siftstream.docs.engine.sample import fitted_sample
from siftstream.docs.engine.sampler import ALPHA, BETA, Chain, Tokens, term_frequency_start
from siftstream.errors import UserError
from siftstream.records.frames import texts_of

_HELD_OUT = 0.1
_BURN_IN, _AVERAGED = 30, 10


def agreement(labels: Sequence[object], clusters: Sequence[int]) -> dict[str, float]:
    """Precision, recall and F take each label's best cluster, and weigh labels by their size.

    >>> agreement("aabb", [0, 0, 0, 1])["recall"]
    0.75
    """
    if len(labels) != len(clusters) or not len(labels):
        raise UserError("there must be one label for each document")
    numbers: dict[object, int] = {}
    rows = [numbers.setdefault(label, len(numbers)) for label in labels]
    columns = np.unique(clusters, return_inverse=True)[1]
    table = sparse.csr_array((np.ones(len(rows)), (rows, columns)))
    total, label_sizes, cluster_sizes = len(rows), table.sum(1), table.sum(0)
    both, label_of = table.data, row_of_each_entry(table)
    in_label, in_cluster = label_sizes[label_of], cluster_sizes[table.indices]
    f_scores = 2 * both / (in_label + in_cluster)
    best, shares = np.lexsort((f_scores, label_of))[table.indptr[1:] - 1], label_sizes / total
    information = both @ np.log(total * both / (in_label * in_cluster)) / total
    entropy = (_entropy(label_sizes / total) + _entropy(cluster_sizes / total)) / 2
    chance = _pairs(label_sizes) * _pairs(cluster_sizes) / max(total * (total - 1) / 2, 1)
    attainable = (_pairs(label_sizes) + _pairs(cluster_sizes)) / 2 - chance
    return {
        "precision": float(shares @ (both / in_cluster)[best]),
        "recall": float(shares @ (both / in_label)[best]),
        "f": float(shares @ f_scores[best]),
        "nmi": float(information / entropy) if entropy else 1.0,
        "ari": (_pairs(both) - chance) / attainable if attainable else 1.0,
    }


def _entropy(shares: Array) -> float:
    return -float(shares @ np.log(shares))


def _pairs(sizes: Array) -> float:
    return float(sizes @ (sizes - 1) / 2)


def perplexity(texts: Sequence[str | bytes], clustering: Clustering) -> float | None:
    """Of a tenth of the tokens, under a chain that sees the rest and starts from the clusters.

    None if there are too few words to hold any out.
    """
    options, contents = clustering.options, list(map(encoded, texts))
    sample = fitted_sample(contents, options)
    corpus = Corpus.of([contents[n] for n in sample], options.language, whole=False)
    counts = selected_counts(corpus, options)[1]
    random = np.random.default_rng(options.seed)
    hidden = random.binomial(counts.data.astype(int), _HELD_OUT)
    if not hidden.any():
        return None
    seen, topics = with_values(counts, counts.data - hidden), len(clustering.clusters)
    seeds = np.unique(np.array(clustering.labels)[sample], return_inverse=True)[1]
    chain = Chain(Tokens(seen), topics, random, term_frequency_start(seen, seeds, topics))
    chain.run(_BURN_IN, options.uses_sugeno_step)
    mixtures = chain.run(_AVERAGED, options.uses_sugeno_step) + ALPHA
    words = chain.term_counts() + BETA
    mixtures, words = mixtures / mixtures.sum(1, keepdims=True), words / words.sum(0)
    asked = hidden > 0
    documents, terms = row_of_each_entry(counts)[asked], counts.indices[asked]
    chances = np.einsum("ij,ij->i", mixtures[documents], words[terms])
    return float(np.exp(-(hidden[asked] @ np.log(chances)) / hidden.sum()))


def evaluate(
    texts: Sequence[str | bytes], labels: Sequence[object], clustering: Clustering
) -> dict[str, float | None]:
    """Score a clustering of these texts against their labels."""
    return {
        "perplexity": perplexity(texts_of(texts), clustering),
        **agreement(list(labels), clustering.labels),
    }
