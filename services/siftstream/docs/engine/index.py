"""Keeps the segments of an index in step with a collection that changes."""

import threading
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from siftstream.docs.engine.corpus import detect_language
from siftstream.docs.engine.languages import NO_LANGUAGE, Language
from siftstream.docs.engine.model import READ_BYTES, encoded
from siftstream.docs.engine.search import Searcher
from siftstream.docs.engine.segments import MOST_ROWS, Indexed, Segment
from siftstream.docs.engine.words import split_words

# A smaller segment is built again along with the next documents.
_LEAST_BYTES, _MOST_BYTES = 2**20, 2**22
# What Python needs to find a document's row.
_ROW_BYTES = 160


class Index:
    """`add` and `remove` only take note, so they cost the caller nearly nothing. One thread may
    call them while others search or catch up."""

    def __init__(self, documents: Iterable[Indexed] = (), language: str = "auto") -> None:
        self.language_setting = language
        self._language = Language.named(NO_LANGUAGE if language == "auto" else language)
        self._changes: deque[tuple[Indexed, bool]] = deque()
        self._noted_bytes = self._taken_bytes = self._segment_bytes = 0
        self._segments: list[Segment] = []
        self._rows: dict[str, tuple[Segment, int]] = {}
        self._searcher: Searcher | None = None
        self._lock = threading.Lock()
        for document in documents:
            self.add(document)

    @property
    def backlog(self) -> int:
        """The bytes of the changes that are not indexed yet."""
        return self._noted_bytes - self._taken_bytes

    @property
    def size(self) -> int:
        """About how many bytes it takes once it has caught up, besides the documents."""
        return self._segment_bytes + _ROW_BYTES * len(self._rows) + self.backlog // 2

    def add(self, document: Indexed) -> None:
        self._noted_bytes += _bytes_of(document)
        self._changes.append((document, True))

    def remove(self, document: Indexed) -> None:
        self._noted_bytes += _bytes_of(document)
        self._changes.append((document, False))

    def advance(self) -> None:
        """Take in a segment's worth of changes."""
        with self._lock:
            self._advance()

    @contextmanager
    def searcher(self) -> Iterator[Searcher]:
        """Sees every change that was noted before this call."""
        goal = self._noted_bytes
        with self._lock:
            while self._taken_bytes < goal and self._changes:
                self._advance()
            self._searcher = self._searcher or Searcher(self._segments, self._rows, self._language)
            yield self._searcher

    def _advance(self) -> None:
        added: dict[str, Indexed] = {}
        thinned, goal = set(), self._taken_bytes + _MOST_BYTES
        while self._changes and self._taken_bytes < goal:
            document, is_added = self._changes.popleft()
            self._taken_bytes += _bytes_of(document)
            if is_added:
                added[document.id] = document
            elif added.pop(document.id, None) is None:
                segment, row = self._rows.pop(document.id)
                segment.remove(row)
                thinned.add(segment)
        rebuilt = {segment for segment in thinned if segment.alive.mean() < 0.5}
        if (added or rebuilt) and self._segments and _is_small(self._segments[-1]):
            rebuilt.add(self._segments[-1])
        kept = [d for old in self._segments if old in rebuilt for d in old.documents if d]
        self._segments = [segment for segment in self._segments if segment not in rebuilt]
        documents = [*kept, *added.values()]
        for start in range(0, len(documents), MOST_ROWS):
            self._build(documents[start : start + MOST_ROWS])
        self._segment_bytes = sum(segment.size for segment in self._segments)
        self._searcher = None

    def _build(self, documents: list[Indexed]) -> None:
        words = split_words([encoded(document.payload) for document in documents])
        # All segments must stem alike, so the first one decides.
        if self.language_setting == "auto" and not self._segments:
            self._language = detect_language(words)
        segment = Segment(documents, words, self._language)
        self._segments.append(segment)
        self._rows.update({document.id: (segment, row) for row, document in enumerate(documents)})


def _bytes_of(document: Indexed) -> int:
    return min(len(document.payload), READ_BYTES) + len(document.metadata) + 2 * _ROW_BYTES


def _is_small(segment: Segment) -> bool:
    return sum(map(_bytes_of, filter(None, segment.documents))) < _LEAST_BYTES
