"""An inverted index of a few megabytes of documents. It never changes, but for removals."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
import orjson
from scipy import sparse

from siftstream.docs.engine.arrays import Array, indicator
from siftstream.docs.engine.duplicates import signatures_of
from siftstream.docs.engine.languages import Language, fold
from siftstream.docs.engine.words import Words, split_words
from siftstream.kernels import kernel

# Rows and counts are held in two bytes and one.
MOST_ROWS, _MOST_COUNT = 2**16, 255
# BM25's usual constants.
_SATURATION, _LENGTH_EFFECT = 1.2, 0.75
_DEEPEST_FIELD = 4


class Indexed(Protocol):
    """`metadata` is a JSON object or empty, and `time` in seconds."""

    @property
    def id(self) -> str: ...
    @property
    def payload(self) -> bytes: ...
    @property
    def metadata(self) -> bytes: ...
    @property
    def time(self) -> float: ...


def term_keys(words: Words, language: Language) -> Array:
    """A hash of each spelling's stem. Numbers and stop words can be looked for too."""
    stems = zip(language.terms(words.spellings), words.spellings, strict=True)
    return np.array([hash(stem or fold(spelling)) for stem, spelling in stems], np.int64)


def counted_terms(text: bytes, language: Language) -> Counter[int]:
    words = split_words([text])
    return Counter(term_keys(words, language)[words.occurrences.indices].tolist())


def field_key(name: str, value: object) -> int:
    text = value if isinstance(value, str) else orjson.dumps(value).decode()
    return hash((name.strip().casefold(), text.strip().casefold()))


def _field_keys(name: str, value: object, depth: int = 0) -> Iterator[int]:
    if not isinstance(value, dict | list):
        yield field_key(name, value)
    elif depth < _DEEPEST_FIELD:
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            path = name if isinstance(value, list) else f"{name}.{key}"
            yield from _field_keys(path, inner, depth + 1)


def _fields(documents: Sequence[Indexed]) -> tuple[Array, sparse.csr_array]:
    """The key of each value in the documents' metadata, and whose it is."""
    keys: list[int] = []
    rows = [0]
    for document in documents:
        fields: Mapping[str, Any] = orjson.loads(document.metadata or b"{}")
        for name, value in fields.items():
            keys += _field_keys(name, value)
        rows.append(len(keys))
    entries = np.ones(len(keys), np.float32), np.arange(len(keys)), rows
    return np.array(keys, np.int64), sparse.csr_array(entries, shape=(len(documents), len(keys)))


class Segment:
    def __init__(self, documents: Sequence[Indexed], words: Words, language: Language) -> None:
        # None where one was removed.
        self.documents: list[Indexed | None] = list(documents)
        self.alive = np.ones(len(documents), bool)
        self.times = np.array([document.time for document in documents])
        self.lengths = np.diff(words.occurrences.indptr)
        self.signatures = signatures_of(words)
        field_keys, fields = _fields(documents)
        keys = np.concatenate([term_keys(words, language), field_keys])
        self._keys, columns = np.unique(keys, return_inverse=True)
        both = sparse.hstack([words.occurrences, fields], format="csr")
        postings = (both @ indicator(columns, len(self._keys))).tocsc()
        self._starts = postings.indptr.astype(np.int32)
        self._rows = postings.indices.astype(np.uint16)
        self._counts = np.minimum(postings.data, _MOST_COUNT).astype(np.uint8)
        self.size = sum(a.nbytes for a in vars(self).values() if isinstance(a, np.ndarray))

    def remove(self, row: int) -> None:
        self.documents[row], self.alive[row] = None, False

    def spans(self, keys: Array) -> Array:
        """Where each key's postings begin, and where they end."""
        places = [np.searchsorted(self._keys, keys, side) for side in ("left", "right")]
        spans: Array = self._starts[places]
        return spans

    def score(
        self, spans: Array, weights: Array, mean_length: float, scores: Array, matches: Array
    ) -> None:
        """Add each row's BM25 score to `scores`, and how many of the keys it has to `matches`."""
        _score(spans, self._rows, self._counts, self.lengths, mean_length, weights, scores, matches)


@kernel(error_model="numpy", _nrt=False)
def _score(
    spans: Array,
    rows: Array,
    counts: Array,
    lengths: Array,
    mean_length: float,
    weights: Array,
    scores: Array,
    matches: Array,
) -> None:
    for key in range(len(weights)):
        for posting in range(spans[0, key], spans[1, key]):
            row, count = rows[posting], counts[posting]
            norm = 1 - _LENGTH_EFFECT + _LENGTH_EFFECT * lengths[row] / mean_length
            scores[row] += weights[key] * count * (_SATURATION + 1) / (count + _SATURATION * norm)
            matches[row] += 1
