"""Texts as counts of terms, and Luhn's cut-offs on them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from siftstream.docs.engine.arrays import Array, indicator, row_of_each_entry, with_values
from siftstream.docs.engine.boilerplate import find_boilerplate, without_boilerplate
from siftstream.docs.engine.languages import Language, fold
from siftstream.docs.engine.words import Words, split_words

MAX_TERMS = 50_000
_SPELLINGS_THAT_TELL_THE_LANGUAGE = 5000
_MOST_DOCUMENTS = 0.9


@dataclass(frozen=True)
class Corpus:
    language: Language
    words: Words
    terms: list[str]
    # The term of each spelling, or -1.
    term_of: Array
    counts: sparse.csr_array
    # The passages that were left out.
    boilerplate: Array

    @classmethod
    def of(cls, texts: Sequence[bytes], language: str = "auto", *, whole: bool = True) -> "Corpus":
        """Unless the texts are to stay `whole`, their boilerplate is left out."""
        words = split_words(texts)
        chosen = detect_language(words) if language == "auto" else Language.named(language)
        numbers: dict[str, int] = {}
        stems = chosen.terms(words.spellings)
        term_of = np.array([numbers.setdefault(s, len(numbers)) if s else -1 for s in stems], int)
        boilerplate = np.zeros(0, np.uint64) if whole else find_boilerplate(words, term_of >= 0)
        words = without_boilerplate(words, boilerplate)
        counts = words.occurrences @ indicator(term_of, len(numbers))
        return cls(chosen, words, list(numbers), term_of, counts, boilerplate)

    def after_lower_cutoff(self) -> sparse.csr_array:
        """Drop each document's floor(failed / all * successful stems) least frequent terms."""
        counts, rows = self.counts, row_of_each_entry(self.counts)
        succeeded = np.zeros(len(self.terms))
        for spelling, term in zip(self.words.spellings, self.term_of.tolist(), strict=True):
            if term >= 0 and self.language.was_stemmed(spelling):
                succeeded[term] = 1
        distinct = np.diff(counts.indptr)
        successes = np.bincount(rows, succeeded[counts.indices], len(distinct))
        to_drop = (distinct - successes) * successes // np.maximum(distinct, 1)
        # Among equally rare terms, those that are rarest in the collection go first.
        order = np.lexsort((document_frequencies(counts)[counts.indices], counts.data, rows))
        dropped = order[np.arange(len(rows)) - counts.indptr[rows] < to_drop[rows]]
        kept = counts.copy()
        kept.data[dropped] = 0
        kept.eliminate_zeros()
        return kept


def detect_language(words: Words) -> Language:
    totals, counts = words.totals(), Counter[str]()
    for place in np.argsort(-totals, kind="stable")[:_SPELLINGS_THAT_TELL_THE_LANGUAGE].tolist():
        counts[fold(words.spellings[place])] += int(totals[place])
    return Language.detect(counts, int(totals.sum()))


def document_frequencies(counts: sparse.csr_array) -> Array:
    return np.bincount(counts.indices, minlength=counts.shape[1])


def useful_terms(counts: sparse.csr_array, least_documents: int) -> Array:
    """The terms that are neither too rare nor nearly everywhere, rarest first."""
    frequencies = document_frequencies(counts)
    documents = np.count_nonzero(np.diff(counts.indptr))
    everywhere = frequencies > _MOST_DOCUMENTS * documents
    # Where documents have little else, even these are needed to compare them.
    if frequencies[everywhere].sum() > frequencies[~everywhere].sum():
        everywhere[:] = False
    useful = np.flatnonzero((frequencies >= least_documents) & ~everywhere)
    return useful[np.argsort(frequencies[useful], kind="stable")][-MAX_TERMS:]


def rarities(counts: sparse.csr_array) -> Array:
    """Each term's inverse document frequency."""
    ratios: Array = (1 + counts.shape[0]) / (1 + document_frequencies(counts))
    return (1 + np.log(ratios)).astype(np.float32)


def tf_idf(counts: sparse.csr_array, rarity: Array) -> sparse.csr_array:
    """Logarithmic counts times rarity, in rows of length 1."""
    values, rows = (1 + np.log(counts.data)) * rarity[counts.indices], row_of_each_entry(counts)
    lengths = np.sqrt(np.bincount(rows, values * values)).astype(np.float32)
    return with_values(counts, values / lengths[rows])
