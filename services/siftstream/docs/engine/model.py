"""Places further documents in the clusters that a run has found."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from siftstream.docs.engine.arrays import Array, indicator
from siftstream.docs.engine.boilerplate import without_boilerplate
from siftstream.docs.engine.corpus import MAX_TERMS, tf_idf
from siftstream.docs.engine.fit import LEAST_FIT, Centres, allowances
from siftstream.docs.engine.languages import Language
from siftstream.docs.engine.words import split_words
from siftstream.formats import Format
from siftstream.formats.packing import array_bytes, pack, unpacked
from siftstream.records.frames import texts_of

# The rest of a longer text is not read.
READ_BYTES = 2**17
_PIECE_BYTES = 2**24
_FORMAT = Format("docs-model", 1)
_KINDS = "<f4", "<f4", "<i8", "<u8", "<f2", "<f4"
_UNKNOWN, _STOP_WORD = -1, -2


class _Stored(msgspec.Struct):
    languages: Annotated[list[str], msgspec.Meta(min_length=1, max_length=100)]
    terms: Annotated[list[str], msgspec.Meta(max_length=MAX_TERMS)]
    rarity: bytes
    evidence: bytes
    clusters: bytes
    # Release 0.1.0 wrote none of these.
    boilerplate: bytes = b""
    directions: bytes = b""
    usual: bytes = b""


class Placement(NamedTuple):
    # None if the text fits no cluster.
    cluster: int | None
    # From 0 to 1, which is as close to the nearest cluster as its usual member is.
    fit: float | None
    nearest: int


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
    boilerplate: Array
    centres: Centres | None

    def __repr__(self) -> str:
        return f"<Model of {len(self.terms):,} terms and {len(set(self.clusters))} clusters>"

    def place(self, texts: Sequence[str | bytes]) -> list[int | None]:
        """The cluster of each text, or None if it fits none."""
        return [placement.cluster for placement in self.placements(texts)]

    def placements(self, texts: Sequence[str | bytes]) -> list[Placement]:
        """Each text's cluster, with how well it fits."""
        placements: list[Placement] = []
        piece, size = [], 0
        for text in texts_of(texts):
            piece.append(encoded(text))
            size += len(piece[-1])
            if size > _PIECE_BYTES:
                placements += self._place(piece)
                piece, size = [], 0
        return placements + self._place(piece)

    def _place(self, texts: list[bytes]) -> list[Placement]:
        words = without_boilerplate(split_words(texts), self.boilerplate)
        number = self._numbers.get
        terms = np.array([number(s, _UNKNOWN) for s in self.language.terms(words.spellings)], int)
        counts = words.occurrences @ indicator(terms, len(self.terms))
        if not counts.nnz:
            return [Placement(None, 0.0, int(self.clusters[-1]))] * len(texts)
        weights, has_terms = tf_idf(counts, self.rarity), np.diff(counts.indptr) > 0
        columns = (weights @ self.evidence).argmax(1)
        nearest = self.clusters[np.where(has_terms, columns, -1)].tolist()
        if self.centres:
            allowance = allowances(counts.sum(1), words.occurrences @ (terms != _STOP_WORD))
            fits = self.centres.fits(weights, allowance, columns).tolist()
        else:
            fits = [None if has else 0.0 for has in has_terms]
        return [
            Placement(cluster if fit is None or fit >= LEAST_FIT else None, fit, cluster)
            for cluster, fit in zip(nearest, fits, strict=True)
        ]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {term: number for number, term in enumerate(self.terms)} | {"": _STOP_WORD}

    def renumbered(self, ids: Array) -> "Model":
        return replace(self, clusters=ids[self.clusters])

    def to_bytes(self) -> bytes:
        centres = (self.centres.directions, self.centres.usual) if self.centres else ()
        own = self.rarity, self.evidence, self.clusters, self.boilerplate
        arrays = map(array_bytes, (*own, *centres), _KINDS)
        return pack(_FORMAT, _Stored(list(self.language.codes), self.terms, *arrays))

    @classmethod
    def from_bytes(cls, content: bytes) -> "Model":
        with unpacked(_FORMAT, content, _Stored) as stored:
            arrays = map(np.frombuffer, msgspec.structs.astuple(stored)[2:], _KINDS)
            rarity, evidence, clusters, boilerplate, directions, usual = arrays
            size, columns = len(stored.terms), len(clusters) - 1
            if len(rarity) != size or columns < min(size, 1) or len(usual) not in (0, columns):
                raise ValueError("its arrays do not fit its terms")
            language = Language(tuple(Language.named(code).code for code in stored.languages))
            centres = Centres(directions.reshape(columns, size), usual) if len(usual) else None
            evidence = evidence.reshape(size, columns)
            return cls(language, stored.terms, rarity, evidence, clusters, boilerplate, centres)
