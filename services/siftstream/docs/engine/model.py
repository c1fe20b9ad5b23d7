"""Places further documents in the clusters that a run has found."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import msgspec
import numpy as np

from siftstream.docs.engine.arrays import Array, indicator
from siftstream.docs.engine.corpus import MAX_TERMS, tf_idf
from siftstream.docs.engine.languages import Language
from siftstream.docs.engine.words import split_words
from siftstream.formats import Format
from siftstream.formats.packing import array_bytes, pack, unpacked
from siftstream.records.frames import texts_of

# The rest of a longer text is not read.
READ_BYTES = 2**17
_PIECE_BYTES = 2**24
_FORMAT = Format("docs-model", 1)
_KINDS = "<f4", "<f4", "<i8"


class _Stored(msgspec.Struct):
    languages: Annotated[list[str], msgspec.Meta(min_length=1, max_length=100)]
    terms: Annotated[list[str], msgspec.Meta(max_length=MAX_TERMS)]
    rarity: bytes
    evidence: bytes
    clusters: bytes


def encoded(text: str | bytes) -> bytes:
    return (text.encode(errors="replace") if isinstance(text, str) else text)[:READ_BYTES]


@dataclass(frozen=True)
class Model:
    language: Language
    terms: list[str]
    rarity: Array
    # A row per term and a column per cluster.
    evidence: Array
    # The cluster of each column, and last that of a text with none of the terms.
    clusters: Array

    def __repr__(self) -> str:
        return f"<Model of {len(self.terms):,} terms and {len(set(self.clusters))} clusters>"

    def place(self, texts: Sequence[str | bytes]) -> list[int]:
        """The cluster of each text."""
        clusters: list[int] = []
        piece, size = [], 0
        for text in texts_of(texts):
            piece.append(encoded(text))
            size += len(piece[-1])
            if size > _PIECE_BYTES:
                clusters += self._place(piece)
                piece, size = [], 0
        return clusters + self._place(piece)

    def _place(self, texts: list[bytes]) -> list[int]:
        words = split_words(texts)
        known = self._numbers.get
        terms = np.array([known(stem, -1) for stem in self.language.terms(words.spellings)], int)
        counts = words.occurrences @ indicator(terms, len(self.terms))
        columns = np.full(len(texts), -1)
        if counts.nnz:
            best = (tf_idf(counts, self.rarity) @ self.evidence).argmax(1)
            columns = np.where(np.diff(counts.indptr), best, -1)
        clusters: list[int] = self.clusters[columns].tolist()
        return clusters

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {term: number for number, term in enumerate(self.terms)}

    def renumbered(self, ids: Array) -> "Model":
        return replace(self, clusters=ids[self.clusters])

    def to_bytes(self) -> bytes:
        arrays = map(array_bytes, (self.rarity, self.evidence, self.clusters), _KINDS)
        return pack(_FORMAT, _Stored(list(self.language.codes), self.terms, *arrays))

    @classmethod
    def from_bytes(cls, content: bytes) -> "Model":
        with unpacked(_FORMAT, content, _Stored) as stored:
            arrays = stored.rarity, stored.evidence, stored.clusters
            rarity, evidence, clusters = map(np.frombuffer, arrays, _KINDS)
            size, columns = len(stored.terms), len(clusters) - 1
            if len(rarity) != size or columns < min(size, 1):
                raise ValueError("its arrays do not fit its terms")
            language = Language(tuple(Language.named(code).code for code in stored.languages))
            return cls(language, stored.terms, rarity, evidence.reshape(size, columns), clusters)
