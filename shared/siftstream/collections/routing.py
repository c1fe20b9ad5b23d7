"""Brings each collection's records to one partition of a work topic, where its keeper is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from siftstream.collections.settings import CollectionSettings
from siftstream.errors import Refused
from siftstream.kafka.topics import Topic
from siftstream.runtime import (
    Latest,
    Output,
    Processor,
    Record,
    Topology,
    collection_of,
    parse_object,
)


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
    # Raises `Refused` for a record's fields if its keeper could not use them.
    parse: Callable[[dict[str, Any]], object]
    # A record under this size takes what `parse` gave along. Others cost less to parse again.
    carried_bytes: int = 0

    def process(self, records: Sequence[Record], out: Output) -> None:
        parse, carried_bytes, routed = self.parse, self.carried_bytes, []
        for record in records:
            try:
                fields = parse_object(value := record.value)
                parsed = parse(fields)
                small = len(value or b"") < carried_bytes
                routed.append((collection_of(fields), record, parsed if small else None))
            except Refused as refusal:
                out.reject(record, refusal)
        out.forward_all(self.work, routed)
