"""What a person is shown of a cluster: its telling words and its typical documents."""

import re
from dataclasses import dataclass

import numpy as np

from siftstream.docs.engine.arrays import (
    Array,
    row_of_each_entry,
    sums_by_label,
    unit_rows,
    with_values,
)
from siftstream.docs.engine.corpus import Corpus, rarities, tf_idf
from siftstream.docs.engine.fit import own_products

_WORDS, _TYPICAL = 10, 3
_EXCERPT_CHARACTERS = 200


@dataclass(frozen=True)
class Cluster:
    id: int
    size: int
    words: list[str]
    # Places in the list of texts, most typical first.
    typical: list[int]
    # Whether its topic was missing from the clustering that this one followed.
    new: bool = False


def telling_words(corpus: Corpus, labels: Array, count: int) -> list[list[str]]:
    """Terms that many of a cluster's documents have and few others do, as most often written."""
    holders = sums_by_label(
        with_values(corpus.counts, np.ones_like(corpus.counts.data)), labels, count
    )
    sizes = np.bincount(labels, minlength=count)
    # A term that occurs only in boilerplate has no holders.
    overall = np.maximum(holders.sum(0), 1) / len(labels)
    totals = np.maximum(corpus.counts.sum(0), 1)
    occurrences = corpus.words.occurrences
    label_of_word = labels[row_of_each_entry(occurrences)]
    words = []
    for label in range(count):
        share = holders[label] / sizes[label]
        # The small addends rank words by frequency where all are equally exclusive.
        scores = share * (np.log(np.maximum(share / overall, 1)) + 1e-3 + 1e-5 * np.log(totals))
        best = np.argsort(-scores, kind="stable")[:_WORDS]
        written = np.bincount(
            occurrences.indices[label_of_word == label], minlength=len(corpus.term_of)
        )
        spellings = [
            np.where(corpus.term_of == term, written, 0).argmax()
            for term in best
            if scores[term] > 0
        ]
        words.append([corpus.words.spellings[spelling] for spelling in spellings])
    return words


def typical_documents(
    corpus: Corpus, labels: Array, count: int, texts: list[bytes]
) -> list[list[int]]:
    """Each cluster's different texts that are closest to its TF-IDF centre."""
    weights = tf_idf(corpus.counts, rarities(corpus.counts))
    centres = unit_rows(sums_by_label(weights, labels, count))
    closeness = own_products(weights, centres, labels)
    typical: list[dict[bytes, int]] = [{} for _ in range(count)]
    for place in np.argsort(-closeness, kind="stable").tolist():
        if len(chosen := typical[labels[place]]) < _TYPICAL:
            chosen.setdefault(texts[place], place)
    return [list(chosen.values()) for chosen in typical]


def excerpt(text: bytes) -> str:
    line = re.sub(r"\s+", " ", text[: 8 * _EXCERPT_CHARACTERS].decode(errors="ignore")).strip()
    return line if len(line) <= _EXCERPT_CHARACTERS else line[: _EXCERPT_CHARACTERS - 1] + "…"
