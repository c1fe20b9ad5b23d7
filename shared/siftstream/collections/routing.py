"""Brings each collection's records to one partition of a work topic, where its keeper is."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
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
        columns: list[list[Any]] = []
        for start in range(0, len(records), _READ_AT_ONCE):
            for part in self._sift(records[start : start + _READ_AT_ONCE], out):
                columns = columns or [[] for _ in part]
                for column, more in zip(columns, part, strict=True):
                    column += more
        for name, (accepted, *parsed) in _grouped(*columns) if columns else ():
            out.forwarded[self.work] += bundled(out.with_origins(name, accepted), parsed)

    def _sift(self, records: Sequence[Record], out: Output) -> list[Columns]:
        """The usable records after their collections' names, and what `read` makes of them."""
        try:
            objects = list(map(self.parse, [record.value for record in records]))
            parsed = self.read(objects)
            return [(collections_of(objects), records, *parsed)]
        except Refused as refusal:
            if len(records) == 1:
                out.reject(records[0], refusal)
                return []
        middle = len(records) // 2
        return self._sift(records[:middle], out) + self._sift(records[middle:], out)


def _grouped(names: list[str], *columns: list[Any]) -> Iterator[tuple[str, Columns]]:
    if len(set(names)) == 1:
        yield names[0], columns
        return
    places = defaultdict(list)
    for place, name in enumerate(names):
        places[name].append(place)
    for name, own in places.items():
        yield name, [[column[place] for place in own] for column in columns]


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
