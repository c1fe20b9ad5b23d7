"""Questions to an index: by words and metadata, most alike, and near duplicates."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from siftstream.docs.engine.arrays import Array
from siftstream.docs.engine.duplicates import HASHES, LEAST_OVERLAP, first_duplicates, overlaps
from siftstream.docs.engine.languages import Language
from siftstream.docs.engine.model import encoded
from siftstream.docs.engine.segments import Indexed, Segment, counted_terms, field_key
from siftstream.errors import UserError

# A text is compared by this many of its terms, the most telling.
_COMPARED_TERMS = 50


class Hit(NamedTuple):
    document: Indexed
    score: float


class Searcher:
    """Good until its segments change. Rows are numbered through all of them."""

    def __init__(
        self, segments: list[Segment], rows: Mapping[str, tuple[Segment, int]], language: Language
    ) -> None:
        self._segments, self._rows, self._language = segments, rows, language
        self._starts = np.cumsum([0, *(len(segment.alive) for segment in segments)])
        self._alive = np.concatenate([np.zeros(0, bool), *(s.alive for s in segments)])
        self._times = np.concatenate([[], *(segment.times for segment in segments)])
        words = sum(int(segment.lengths.sum()) for segment in segments)
        self._mean_length = max(words, 1) / max(len(self._alive), 1)

    def search(
        self,
        words: str = "",
        where: Sequence[tuple[str, object]] = (),
        since: float = -math.inf,
        until: float = math.inf,
        accept: Callable[[str], bool] | None = None,
        page: slice = slice(20),
    ) -> tuple[int, list[Hit]]:
        """How many documents have all the words and fields, and a page of the best or newest."""
        terms = list(counted_terms(encoded(words), self._language))
        if words.strip() and not terms:
            return 0, []
        spans = self._spans([*terms, *(field_key(*condition) for condition in where)])
        weights = self._rarities(spans, len(terms) + len(where))
        weights[len(terms) :] = 0
        scores, matches = self._scored(spans, weights)
        in_time = (self._times >= since) & (self._times < until)
        found = np.flatnonzero((matches == len(weights)) & self._alive & in_time)
        if accept:
            found = found[[accept(document.id) for document in self._documents(found)]]
        order = scores if terms else self._times
        return len(found), self._hits(_best(found, order, page), scores)

    def similar(self, document_id: str, page: slice) -> tuple[int, list[Hit]]:
        """Scores are shares of what the document itself scores for its most telling terms."""
        own = self._row_of(document_id)
        counts = counted_terms(encoded(self._documents([own])[0].payload), self._language)
        spans = self._spans(list(counts))
        weights = (1 + np.log(list(counts.values()))) * self._rarities(spans, len(counts))
        # A term that no other document has cannot find one.
        shared = np.flatnonzero(_frequencies(spans, len(counts)) > 1)
        telling = shared[np.argsort(-weights[shared], kind="stable")[:_COMPARED_TERMS]]
        scores, _ = self._scored([each.take(telling, 1) for each in spans], weights[telling])
        found = np.flatnonzero((scores > 0) & self._alive)
        found, shares = found[found != own], np.minimum(scores / max(scores[own], 1e-9), 1)
        return len(found), self._hits(_best(found, scores, page), shares)

    def duplicates_of(self, document_id: str, page: slice) -> tuple[int, list[Hit]]:
        own = self._row_of(document_id)
        signatures = self._signatures()
        shares = overlaps(signatures, signatures[own])
        found = np.flatnonzero((shares >= LEAST_OVERLAP) & self._alive)
        found = found[found != own]
        return len(found), self._hits(_best(found, shares, page), shares)

    def duplicate_groups(self, page: slice) -> tuple[int, list[list[Indexed]]]:
        """How many groups there are, and a page of them, largest first."""
        members, starts, sizes = self._groups
        chosen = np.argsort(-sizes, kind="stable")[page]
        return len(sizes), [self._documents(members[starts[n] :][: sizes[n]]) for n in chosen]

    @cached_property
    def _groups(self) -> tuple[Array, Array, Array]:
        """The rows of all groups, and each group's start among them and its size."""
        firsts = first_duplicates(self._signatures())
        members = np.flatnonzero(np.bincount(firsts)[firsts] > 1)
        members = members[np.argsort(firsts[members], kind="stable")]
        return members, *np.unique(firsts[members], return_index=True, return_counts=True)[1:]

    def _signatures(self) -> Array:
        every = [np.zeros((0, HASHES), np.uint16), *(s.signatures for s in self._segments)]
        signatures = np.concatenate(every)
        signatures[~self._alive] = 0
        return signatures

    def _row_of(self, document_id: str) -> int:
        if document_id not in self._rows:
            raise UserError("there is no such document")
        segment, row = self._rows[document_id]
        return int(self._starts[self._segments.index(segment)]) + row

    def _spans(self, keys: list[int]) -> list[Array]:
        wanted = np.array(keys, np.int64)
        return [segment.spans(wanted) for segment in self._segments]

    def _rarities(self, spans: list[Array], count: int) -> Array:
        holders = _frequencies(spans, count)
        rarities: Array = np.log1p((len(self._alive) - holders + 0.5) / (holders + 0.5))
        return rarities

    def _scored(self, spans: list[Array], weights: Array) -> tuple[Array, Array]:
        scores, matches = np.zeros(len(self._alive)), np.zeros(len(self._alive), np.int32)
        for segment, own, start in zip(self._segments, spans, self._starts.tolist(), strict=False):
            segment.score(own, weights, self._mean_length, scores[start:], matches[start:])
        return scores, matches

    def _documents(self, rows: Array | list[int]) -> list[Indexed]:
        numbers = np.searchsorted(self._starts, rows, "right") - 1
        places = zip(numbers.tolist(), (rows - self._starts[numbers]).tolist(), strict=True)
        segments = self._segments
        return [held for number, row in places if (held := segments[number].documents[row])]

    def _hits(self, rows: Array, scores: Array) -> list[Hit]:
        return list(map(Hit, self._documents(rows), scores[rows].round(3).tolist()))


def _frequencies(spans: list[Array], count: int) -> Array:
    starts, ends = sum(spans, np.zeros((2, count), int))
    frequencies: Array = ends - starts
    return frequencies


def _best(rows: Array, scores: Array, page: slice) -> Array:
    """Highest first, and among equals the later row."""
    if page.stop is not None and 0 < page.stop < len(rows):
        rows = rows[scores[rows] >= np.partition(scores[rows], -page.stop)[-page.stop]]
    best: Array = rows[np.argsort(scores[rows], kind="stable")[::-1][page]]
    return best
