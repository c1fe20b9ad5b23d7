"""The whole lane in memory, for use from Python."""

import time
from collections.abc import Callable, Mapping
from datetime import datetime
from itertools import chain, islice
from math import floor
from typing import Any

import orjson

from siftstream.collections.metadata import own_time
from siftstream.errors import UserError
from siftstream.records.frames import Library, to_frame
from siftstream.xml.engine import history, timeline
from siftstream.xml.engine.candidate import candidate_of
from siftstream.xml.engine.delta import Diff, diff_documents
from siftstream.xml.engine.document import coded
from siftstream.xml.engine.paths import parse_path
from siftstream.xml.engine.profiles import DEFAULT_LEVEL, DEFAULT_PROFILE, Keys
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
        keys: Keys = (),
    ) -> None:
        self._shelf = Shelf()
        self._tracker = Tracker(profile, level, self._shelf, keys=keys)
        self._records: dict[str, list[bytes]] = {}
        # The document and number of each version, as they came.
        self._log: dict[tuple[str, int], None] = {}
        self._clock = clock

    def __repr__(self) -> str:
        sizes = (f"{name}={size:,}" for name, size in self._tracker.summary().items())
        return f"<Collection {' '.join(sizes)}>"

    def put(
        self,
        document: str,
        xml: bytes | str,
        time: float | str | datetime | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> dict[str, Any] | None:
        """Add a version, and return its `xml.changes` event; None if it repeats the current one."""
        seconds = own_time({"time": time.isoformat() if isinstance(time, datetime) else time})
        if seconds is None and time is not None:
            raise UserError(f"give a time in ISO 8601 or in seconds since 1970, unlike {time!r}")
        seconds = self._clock() if seconds is None else seconds
        stored = orjson.dumps(dict(metadata), default=str) if metadata else b""
        new = candidate_of(xml, self._tracker.by_content)
        if not (accepted := self._tracker.put(document, new, floor(seconds), stored)):
            return None
        self._records.setdefault(document, []).append(accepted.record)
        self._log[document, accepted.event["version"]] = None
        return accepted.event

    def delete(self, document: str) -> dict[str, Any]:
        event = self._tracker.delete(document)
        for number in range(1, len(self._records.pop(document)) + 1):
            del self._log[document, number]
        return event

    def members(self) -> list[dict[str, Any]]:
        """A row for each document, with its cluster and its current version's metadata."""
        return self._tracker.members(None, len(self._records))

    def to_frame(self, library: Library | None = None) -> Any:
        """`members` as a data frame, with a column for each field of the metadata."""
        rows = [row.pop("metadata") | row for row in self.members()]
        names = dict.fromkeys(chain(("id", "cluster"), *rows))
        return to_frame({name: [row.get(name) for row in rows] for name in names}, library)

    def clusters(self) -> dict[str, int]:
        return {name: self._tracker.clusters.of(name) for name in self._tracker.heads}

    def nearest(self, document: str, limit: int = 10) -> list[dict[str, Any]]:
        return self._tracker.nearest(document, limit)

    def history(self, document: str) -> list[dict[str, Any]]:
        self._tracker.head(document)
        numbered = enumerate(self._records[document], 1)
        return [history.read_entry(record).describe(version) for version, record in numbered]

    def version(self, document: str, version: int | None = None) -> bytes:
        """A version's exact bytes; by default the current one's."""
        if version is None:
            return self._tracker.current(document).original()
        return self._source(document, version).original()

    def diff(self, document: str, old: int, new: int) -> Diff:
        before, after = (coded(self._source(document, n)) for n in (old, new))
        return diff_documents(before, after, self._tracker.keys)

    def values(self, document: str, path: str) -> list[dict[str, Any]]:
        """What a path leads to in each version, oldest first."""
        numbers = range(1, self._tracker.head(document).version + 1)
        return timeline.path_values(self._run(document, numbers), parse_path(path))[::-1]

    def changes(self, path: str = "", limit: int = 100) -> list[dict[str, Any]]:
        """The latest changes at or below a path in any document, newest first."""
        steps = parse_path(path) if path else []
        runs = (self._run(name, range(n, n + 1)) for name, n in reversed(self._log) if n > 1)
        found = (timeline.changes_at(run, steps, self._tracker.keys) for run in runs)
        return list(islice(chain.from_iterable(found), limit))

    def _run(self, document: str, numbers: range) -> timeline.Run:
        records = self._records[document]
        wanted = [records[n - 1] for n in timeline.records_for(numbers, len(records))]
        return timeline.Run(document, numbers, self._tracker.current(document), wanted)

    def _source(self, document: str, version: int) -> Source:
        way = self._tracker.way_to(document, version)
        records = [self._records[document][number - 1] for number in way]
        return history.rewind(self._tracker.current(document), records)
