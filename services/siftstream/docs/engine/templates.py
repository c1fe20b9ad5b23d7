"""Groups short messages that were filled in from one template."""

import functools
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np
from scipy import sparse

from siftstream.docs.engine.arrays import (
    Array,
    first_equal_rows,
    indicator,
    parts_of,
    row_of_each_entry,
    with_values,
)
from siftstream.docs.engine.corpus import document_frequencies
from siftstream.docs.engine.languages import fold
from siftstream.docs.engine.words import split_words
from siftstream.formats import Format
from siftstream.formats.packing import array_bytes, pack, unpacked
from siftstream.kernels import kernel

READ_CHARACTERS = 1000
# The cosine between two sets of words and word pairs from which they are one template.
_ALIKE = 0.55
_LINK = re.compile(r"(?<![!-~])(?=[!-~]*?\w\.[a-zA-Z]{2}|https?:)[!-~]+", re.ASCII)
# Private-use characters, which count as letters.
_ANY_LINK, _ANY_NUMBER, _NO_WORDS = "\ue000", "\ue001", "\ue002"
_FORMAT = Format("docs-templates", 1)
_KINDS = "<u8", "<i8", "<f4", "<i4", "<i4"


class _Stored(msgspec.Struct):
    features: bytes
    ids: bytes
    values: bytes
    columns: bytes
    starts: bytes


@dataclass(frozen=True)
class Templates:
    # The sorted hashes of words and word pairs, and a row of those for each template.
    features: Array
    rows: sparse.csr_array
    ids: Array

    def place(self, texts: Sequence[str]) -> list[int | None]:
        """The id of the template that each text fits, if any."""
        if not self.rows.nnz:
            return [None] * len(texts)
        features, rows = _feature_rows(texts)
        columns = np.minimum(np.searchsorted(self.features, features), len(self.features) - 1)
        columns[self.features[columns] != features] = -1
        best = _best_fits(rows @ indicator(columns, len(self.features)), self.rows)
        return [None if place < 0 else int(self.ids[place]) for place in best]

    def only(self, ids: dict[int, int]) -> "Templates":
        """Keep the templates that are keys of `ids`, under their new ids."""
        rows = self.rows[np.array(list(ids), int)]
        used = np.unique(rows.indices)
        return Templates(self.features[used], rows[:, used], np.array(list(ids.values()), int))

    def to_bytes(self) -> bytes:
        arrays = self.features, self.ids, self.rows.data, self.rows.indices, self.rows.indptr
        return pack(_FORMAT, _Stored(*map(array_bytes, arrays, _KINDS)))

    @classmethod
    def from_bytes(cls, content: bytes) -> "Templates":
        with unpacked(_FORMAT, content, _Stored) as stored:
            features, ids, *parts = map(np.frombuffer, msgspec.structs.astuple(stored), _KINDS)
            rows = sparse.csr_array(tuple(parts), shape=(len(ids), len(features)), copy=True)
            # A kernel follows these indices without looking.
            rows.check_format()
            if (np.diff(rows.indptr) < 0).any():
                raise ValueError("its rows overlap")
            return cls(features, rows, ids)


def find_templates(texts: Sequence[str]) -> tuple[Array, Array, Templates]:
    """Each text's template and how well it fits; every text gets one, if only its own."""
    features, every_row = _feature_rows(texts)
    originals, copies = np.unique(first_equal_rows(every_row), return_inverse=True)
    rows, sizes = every_row[originals], np.bincount(copies)
    labels, templates, template_sizes = np.arange(len(sizes)), rows, sizes
    # Two variants may differ too much, and still both be near what their groups have in common.
    for _ in range(2):
        labels = _follow_leaders(templates, template_sizes)[labels]
        templates, template_sizes = _common_features(rows, sizes, labels)
    shared = np.flatnonzero(template_sizes > 1)
    best = _best_fits(rows, templates[shared])
    labels[best >= 0] = shared[best[best >= 0]]
    fits = (rows * templates[labels]).sum(1)
    return (
        labels[copies],
        fits[copies],
        Templates(features, templates, np.arange(len(template_sizes))),
    )


def _feature_rows(texts: Sequence[str]) -> tuple[Array, sparse.csr_array]:
    """The sorted hashes of all words and word pairs, and a row of length 1 for each text."""
    masked = (_LINK.sub(_ANY_LINK, text[:READ_CHARACTERS]) for text in texts)
    words = split_words([text.encode(errors="replace") for text in masked])
    hashes = np.array(list(map(_word_hash, words.spellings)), np.uint64)[words.occurrences.indices]
    rows = row_of_each_entry(words.occurrences)
    # "1,000.50" and "+44 7700 900123" are one number each.
    fresh = (np.diff(rows, prepend=-1) > 0) | (hashes != np.roll(hashes, 1))
    hashes, rows = hashes[fresh], rows[fresh]
    joined = rows[1:] == rows[:-1]
    wordless = np.flatnonzero(np.diff(words.occurrences.indptr) == 0)
    pairs = (hashes[:-1] << np.uint64(32) | hashes[1:])[joined]
    blanks = np.full(len(wordless), _word_hash(_NO_WORDS), np.uint64)
    features, columns = np.unique(np.concatenate([hashes, pairs, blanks]), return_inverse=True)
    places = np.concatenate([rows, rows[1:][joined], wordless]), columns
    matrix = sparse.csr_array((np.ones(len(columns)), places), shape=(len(texts), len(features)))
    return features, _as_unit_sets(matrix)


@functools.lru_cache(maxsize=2**16)
def _word_hash(spelling: str) -> int:
    word = _ANY_NUMBER if any(map(str.isdigit, spelling)) else fold(spelling)
    return zlib.crc32(word.encode())


def _as_unit_sets(matrix: sparse.csr_array) -> sparse.csr_array:
    sizes = np.diff(matrix.indptr)
    return with_values(matrix, np.repeat(np.maximum(sizes, 1) ** -0.5, sizes).astype(np.float32))


def _common_features(
    rows: sparse.csr_array, sizes: Array, labels: Array
) -> tuple[sparse.csr_array, Array]:
    """What over half of each group's messages have, and the groups' sizes."""
    totals = np.bincount(labels, sizes)
    weighted = with_values(rows, sizes[row_of_each_entry(rows)].astype(np.float32))
    holders = indicator(labels, len(totals)).T.tocsr() @ weighted
    holders.data[2 * holders.data <= totals[row_of_each_entry(holders)]] = 0
    holders.eliminate_zeros()
    return _as_unit_sets(holders), totals


def _best_fits(rows: sparse.csr_array, templates: sparse.csr_array) -> Array:
    """The template that each row is most like, or -1."""
    return _gather(templates, rows, np.arange(templates.shape[0]), leaders=False)


def _follow_leaders(rows: sparse.csr_array, sizes: Array) -> Array:
    """Label rows by their nearest leader. A row leads unless it is like an earlier leader, so
    a chain of slight likenesses never joins two templates."""
    commonness = with_values(rows, rows.data**2) @ np.log(document_frequencies(rows) + 1)
    leaders = _gather(rows, rows, np.lexsort((-commonness, -sizes)), leaders=True)
    leaders = np.where(leaders < 0, np.arange(len(leaders)), leaders)
    return np.unique(leaders, return_inverse=True)[1]


def _gather(
    centres: sparse.csr_array, rows: sparse.csr_array, order: Array, leaders: bool
) -> Array:
    nearest = np.full(rows.shape[0], -1)
    _claim(*parts_of(centres), *parts_of(rows.T.tocsr()), order, leaders, nearest)
    return nearest


@kernel
def _claim(
    starts: Array,
    features: Array,
    values: Array,
    columns: Array,
    holders: Array,
    holder_values: Array,
    order: Array,
    leaders: bool,
    nearest: Array,
) -> None:
    scores, best = np.zeros(len(nearest), np.float32), np.full(len(nearest), _ALIKE, np.float32)
    for centre in order:
        if leaders and nearest[centre] >= 0:
            continue
        for entry in range(starts[centre], starts[centre + 1]):
            value = values[entry]
            for match in range(columns[features[entry]], columns[features[entry] + 1]):
                scores[holders[match]] += value * holder_values[match]
        for row in range(len(nearest)):
            if scores[row] > best[row]:
                best[row], nearest[row] = scores[row], centre
            scores[row] = 0
