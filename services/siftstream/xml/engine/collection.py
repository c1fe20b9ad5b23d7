"""The whole lane in memory, for use from Python."""

import time
from collections.abc import Callable
from typing import Any

from siftstream.xml.engine import history
from siftstream.xml.engine.delta import Diff, diff_documents
from siftstream.xml.engine.document import coded
from siftstream.xml.engine.profiles import DEFAULT_LEVEL, DEFAULT_PROFILE
from siftstream.xml.engine.shelf import Shelf
from siftstream.xml.engine.source import Source
from siftstream.xml.engine.tracker import Tracker


class Collection:
    """Documents with all their versions, re-clustered on every change.

    >>> books = Collection()
    >>> books.put("a", "<book><title>Emma</title></book>")["cluster"]
    1
    >>> books.put("a", "<book><title>Persuasion</title></book>")["updates"]
    1
    >>> books.version("a", 1)
    b'<book><title>Emma</title></book>'
    """

    def __init__(
        self,
        profile: str = DEFAULT_PROFILE,
        level: float = DEFAULT_LEVEL,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._shelf = Shelf()
        self._tracker = Tracker(profile, level, self._shelf)
        self._records: dict[str, list[bytes]] = {}
        self._clock = clock

    def put(self, document: str, xml: bytes | str) -> dict[str, Any] | None:
        """Add a version, and return its `xml.changes` event; None if it repeats the current one."""
        accepted = self._tracker.put(document, xml, int(self._clock()))
        if accepted:
            self._records.setdefault(document, []).append(accepted.record)
        return accepted.event if accepted else None

    def delete(self, document: str) -> dict[str, Any]:
        self._records.pop(document, None)
        return self._tracker.delete(document)

    def clusters(self) -> dict[str, int]:
        return {name: self._tracker.clusters.of(name) for name in self._tracker.heads}

    def nearest(self, document: str, limit: int = 10) -> list[dict[str, Any]]:
        return self._tracker.nearest(document, limit)

    def history(self, document: str) -> list[dict[str, int]]:
        self._tracker.head(document)
        numbered = enumerate(self._records[document], 1)
        return [history.read_entry(record).describe(version) for version, record in numbered]

    def version(self, document: str, version: int | None = None) -> bytes:
        """A version's exact bytes; by default the current one's."""
        if version is None:
            return self._tracker.current(document).original()
        return self._source(document, version).original()

    def diff(self, document: str, old: int, new: int) -> Diff:
        return diff_documents(*(coded(self._source(document, n)) for n in (old, new)))

    def _source(self, document: str, version: int) -> Source:
        way = self._tracker.way_to(document, version)
        records = [self._records[document][number - 1] for number in way]
        return history.rewind(self._tracker.current(document), records)
