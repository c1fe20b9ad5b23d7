"""Search among documents in memory, as a worker does among those of a collection."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from siftstream.collections.job import Item
from siftstream.collections.metadata import metadata_of
from siftstream.docs.engine.index import Index
from siftstream.docs.engine.model import encoded
from siftstream.docs.engine.search import Hit
from siftstream.docs.reading import Document
from siftstream.records.frames import texts_of


class Found(NamedTuple):
    id: str | int
    score: float


class DocumentIndex:
    """Of documents, or of texts, whose ids are their places from 0.

    >>> [hit.id for hit in DocumentIndex(["Rates rose", "A goal", "The rate"]).search("rate")]
    [2, 0]
    """

    def __init__(
        self, documents: Sequence[Document] | Sequence[str | bytes], language: str = "auto"
    ) -> None:
        given = [each for each in documents if isinstance(each, Document)] or [
            Document(place, encoded(text)) for place, text in enumerate(texts_of(documents))
        ]
        latest = {str(document.id): document for document in given}
        self._ids = {name: document.id for name, document in latest.items()}
        items = (
            Item(name, each.text, metadata_of(each.metadata, frozenset()), 0, 0, 0, 0)
            for name, each in latest.items()
            if not each.deleted
        )
        self._index = Index(items, language)

    def search(
        self, words: str = "", where: Mapping[str, object] | None = None, limit: int = 20
    ) -> list[Found]:
        """Those with all the words, and all these values in their metadata, best first."""
        with self._index.searcher() as searcher:
            fields = list((where or {}).items())
            return self._found(searcher.search(words, fields, page=slice(limit))[1])

    def similar(self, id: str | int, limit: int = 20) -> list[Found]:
        with self._index.searcher() as searcher:
            return self._found(searcher.similar(str(id), slice(limit))[1])

    def duplicates(self, id: str | int) -> list[Found]:
        with self._index.searcher() as searcher:
            return self._found(searcher.duplicates_of(str(id), slice(None))[1])

    def duplicate_groups(self) -> list[list[str | int]]:
        with self._index.searcher() as searcher:
            groups = searcher.duplicate_groups(slice(None))[1]
        return [[self._ids[document.id] for document in group] for group in groups]

    def _found(self, hits: list[Hit]) -> list[Found]:
        return [Found(self._ids[hit.document.id], hit.score) for hit in hits]
