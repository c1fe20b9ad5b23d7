"""Clusters a collection: fits on a sample of it, and places the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from siftstream.collections.identities import stable_ids
from siftstream.docs.engine.arrays import Array, first_equal_rows, sums_by_label
from siftstream.docs.engine.continuity import Emergence, with_emerging
from siftstream.docs.engine.corpus import Corpus, rarities, tf_idf, useful_terms
from siftstream.docs.engine.description import Cluster, excerpt, telling_words, typical_documents
from siftstream.docs.engine.fit import Centres, allowances
from siftstream.docs.engine.history import History
from siftstream.docs.engine.kmeans import centres_of
from siftstream.docs.engine.methods import label_documents
from siftstream.docs.engine.model import Model, encoded
from siftstream.docs.engine.options import Options
from siftstream.docs.engine.partition import silhouette
from siftstream.docs.engine.refinement import term_evidence
from siftstream.docs.engine.sample import favoured_texts, fitted_sample, pilot_sample
from siftstream.docs.engine.trends import Trends
from siftstream.errors import UserError
from siftstream.records.frames import Library, texts_of, to_frame

# Clusters with such a silhouette are no better for more text.
_CLEAR_SILHOUETTE = 0.7
_LARGE_ENOUGH_TO_DROP_PAIRS = 1000


@dataclass(frozen=True)
class Clustering:
    # Each text's cluster id.
    labels: list[int]
    # Largest first.
    clusters: list[Cluster]
    model: Model
    # Each cluster's direction in the space of topics, in the order of `clusters`.
    centres: Array
    # The cluster of the texts that share no useful word with others, if they have their own.
    leftover: int | None
    options: Options
    history: History

    def __repr__(self) -> str:
        return f"<Clustering of {len(self.labels):,} documents into {len(self.clusters)} clusters>"

    def to_frame(self, library: Library | None = None) -> Any:
        """A row for each text, in their order, with its `cluster` and that cluster's `words`."""
        words = {cluster.id: ", ".join(cluster.words) for cluster in self.clusters}
        return to_frame({"cluster": self.labels, "words": [words[n] for n in self.labels]}, library)

    @property
    def language(self) -> str:
        return self.model.language.code

    def renumbered(self, new_ids: dict[int, int]) -> "Clustering":
        ids = np.zeros(max(new_ids) + 1, int)
        ids[list(new_ids)] = list(new_ids.values())
        return Clustering(
            ids[self.labels].tolist(),
            [replace(cluster, id=new_ids[cluster.id]) for cluster in self.clusters],
            self.model.renumbered(ids),
            self.centres,
            None if self.leftover is None else new_ids[self.leftover],
            self.options,
            self.history.renumbered(ids),
        )

    def summary(
        self, ids: Sequence[object], texts: Sequence[str | bytes], trends: Trends | None = None
    ) -> list[dict[str, Any]]:
        """The clusters as JSON shows them, given the documents' ids and texts."""
        ids, texts = list(ids), texts_of(texts)
        return [
            {
                "id": cluster.id,
                "size": cluster.size,
                "words": cluster.words,
                "typical": [
                    {"id": ids[n], "text": excerpt(encoded(texts[n]))} for n in cluster.typical
                ],
                "leftover": cluster.id == self.leftover,
                "new": cluster.new,
            }
            | (trends.clusters[cluster.id]._asdict() if trends else {})
            for cluster in self.clusters
        ]


def cluster(
    texts: Sequence[str | bytes],
    clusters: int | None = None,
    *,
    after: Clustering | History | None = None,
    **options: Any,
) -> Clustering:
    """Group a list, a column or a frame of texts by topic. Keywords are fields of `Options`.

    `after` is the clustering of a collection before it changed into `texts`. Its clusters keep
    their ids, and topics that it lacked are marked `new`.

    >>> cluster(["the cats purr", "stocks fell", "cats nap", "stocks rose", "a cat"]).labels
    [0, 1, 0, 1, 0]
    """
    chosen = Options(clusters=clusters, **options)
    texts = texts_of(texts)
    if not len(texts):
        raise UserError("there are no documents to cluster")
    contents = list(map(encoded, texts))
    earlier = after.history if isinstance(after, Clustering) else after or History.empty()
    past = earlier.of(contents)
    sample = fitted_sample(contents, chosen, favoured_texts(past))
    pilot = pilot_sample(contents, sample) if after is None and clusters is None else None
    # BLAS threads gain nothing at these sizes, and their number would change the rounding.
    with threadpool_limits(1):
        fit = None if pilot is None else _fit(contents, pilot, chosen, past)
        if fit is None or not fit.is_clear:
            fit = _fit(contents, sample, chosen, past)
    sample, corpus, cut, model, centres, leftover, _ = fit
    fitted = [contents[place] for place in sample]
    known = dict(zip(fitted, cut.labels.tolist(), strict=True))
    others = [text for text in contents if text not in known]
    known.update(zip(others, (each.nearest for each in model.placements(others)), strict=True))
    labels = [known[text] for text in contents]
    sizes = np.bincount(labels)
    words = telling_words(corpus, cut.labels, len(sizes))
    typical = typical_documents(corpus, cut.labels, len(sizes), fitted)
    order = np.argsort(-sizes, kind="stable").tolist()
    found = [
        Cluster(n, int(sizes[n]), words[n], sample[typical[n]].tolist(), n in cut.new)
        for n in order
    ]
    history = replace(past, clusters=np.array(labels), emerged=cut.emerged)
    result = Clustering(labels, found, model, centres[order], leftover, chosen, history)
    if after is None:
        return result.renumbered({label: rank for rank, label in enumerate(order)})
    before = [None if each < 0 else each for each in past.clusters.tolist()]
    return result.renumbered(stable_ids(labels, before, int(earlier.clusters.max(initial=-1)) + 1))


def selected_counts(corpus: Corpus, options: Options) -> tuple[Array, sparse.csr_array]:
    """The terms between the cut-offs, and their counts."""
    counts = corpus.after_lower_cutoff() if options.uses_lower_cutoff else corpus.counts
    first = 3 if counts.shape[0] >= _LARGE_ENOUGH_TO_DROP_PAIRS else 2
    for least_documents in range(first, 0, -1):
        terms = useful_terms(counts, least_documents)
        selected = counts[:, terms].sorted_indices()
        filled = selected[np.diff(selected.indptr) > 0]
        # Rarer terms are let in only if the clusters asked for cannot be told apart without.
        if len(np.unique(first_equal_rows(filled))) >= (options.clusters or 0):
            break
    return terms, selected


class _Fit(NamedTuple):
    sample: Array
    corpus: Corpus
    cut: Emergence
    model: Model
    centres: Array
    leftover: int | None
    is_clear: bool


def _fit(texts: Sequence[bytes], sample: Array, options: Options, history: History) -> _Fit:
    corpus = Corpus.of([texts[place] for place in sample], options.language, whole=False)
    past = history[sample]
    terms, counts = selected_counts(corpus, options)
    usable = np.diff(counts.indptr) > 0
    counts, rarity = counts[usable], rarities(counts)
    weights = tf_idf(counts, rarity)
    found, points = label_documents(counts, weights, options, past[usable])
    cut = with_emerging(weights, found, past[usable], options.clusters is not None)
    found = cut.labels
    count = int(found.max(initial=-1)) + 1
    needs_own = not usable.all() and count != options.clusters
    fallback = count if needs_own else int(np.bincount(found).argmax())
    labels = np.full(len(usable), fallback)
    labels[usable] = found
    totals = sums_by_label(weights, found, count)
    allowance = allowances(counts.sum(1), corpus.counts.sum(1)[usable])
    model = Model(
        corpus.language,
        [corpus.terms[term] for term in terms],
        rarity,
        np.ascontiguousarray(term_evidence(totals.T)),
        np.array([*range(count), fallback]),
        corpus.boilerplate,
        Centres.of(totals, weights, allowance, found),
    )
    centres = centres_of(points, found, count + needs_own)
    is_clear = count > 1 and silhouette(points, found) >= _CLEAR_SILHOUETTE
    leftover = count if needs_own else None
    return _Fit(sample, corpus, replace(cut, labels=labels), model, centres, leftover, is_clear)
