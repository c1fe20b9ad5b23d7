"""Brings each collection's records to one partition of a work topic, where its keeper is."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from siftstream.collections.settings import CollectionSettings
from siftstream.errors import Refused
from siftstream.kafka.topics import Topic
from siftstream.runtime import (
    Forwarded,
    Latest,
    Output,
    Processor,
    Record,
    Topology,
    collection_of,
    parse_object,
)
from siftstream.runtime.packs import bundles

Fields = dict[str, Any]
Columns = Sequence[Sequence[Any]]

# Few enough to stay in the processor's cache, and to find a bad one among them soon.
_READ_AT_ONCE = 128
_BUNDLED_RECORD_BYTES = 2048


@dataclass(frozen=True, kw_only=True)
class CollectionTopology(Topology):
    input: Topic
    work: Topic
    # What its keeper lists of every collection in the deployment, as JSON.
    listings: Latest
    # Those of a collection for which nothing is set.
    defaults: CollectionSettings


@dataclass
class Router(Processor):
    work: Topic
    # What the keeper is to be told of these records. Raises `Refused` if it could not use one.
    read: Callable[[list[Fields]], Columns]
    parse: Callable[[bytes | None], Fields] = parse_object

    def process(self, records: Sequence[Record], out: Output) -> None:
        parts = [
            part
            for start in range(0, len(records), _READ_AT_ONCE)
            for part in self._sift(records[start : start + _READ_AT_ONCE], out)
        ]
        if not parts:
            return
        names, *columns = (list(chain(*pieces)) for pieces in zip(*parts, strict=True))
        sizes = Counter(names)
        if len(sizes) > 1:
            order = sorted(range(len(names)), key=names.__getitem__)
            columns = [[column[place] for place in order] for column in columns]
        start = 0
        for name, size in sorted(sizes.items()):
            accepted, *parsed = (column[start : start + size] for column in columns)
            out.forwarded[self.work] += bundled(out.with_origins(name, accepted), parsed)
            start += size

    def _sift(self, records: Sequence[Record], out: Output) -> list[Columns]:
        """The usable records after their collections' names, and what `read` makes of them."""
        try:
            objects = [self.parse(record.value) for record in records]
            parsed = self.read(objects)
            return [(collections_of(objects), records, *parsed)]
        except Refused as refusal:
            if len(records) == 1:
                out.reject(records[0], refusal)
                return []
        middle = len(records) // 2
        return self._sift(records[:middle], out) + self._sift(records[middle:], out)


def checking(check: Callable[[Fields], object]) -> Callable[[list[Fields]], Columns]:
    """A `Router.read` for a keeper that parses for itself."""

    def read(records: list[Fields]) -> Columns:
        for fields in records:
            check(fields)
        return ()

    return read


def collections_of(records: Sequence[Fields]) -> list[str]:
    given = [fields.get("collection") for fields in records]
    # Numbers are equal to values that name nothing, such as true.
    if records and isinstance(given[0], str | None) and given.count(given[0]) == len(given):
        return [collection_of(records[0])] * len(records)
    return list(map(collection_of, records))


def bundled(records: list[Forwarded], parsed: Columns) -> list[Forwarded]:
    """Large records cost less to parse again than to carry twice. Replays differ in origin."""
    if not parsed or records[0].replayed:
        return records
    size = sum([len(record.value or b"") for record in records])
    return bundles(records, parsed) if size < _BUNDLED_RECORD_BYTES * len(records) else records
