"""Brings each collection's records to one partition of a work topic, where its keeper is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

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
    # The latest summary of every collection in the deployment, as JSON.
    summaries: Latest


@dataclass
class Router(Processor):
    work: Topic
    # Raises `Refused` for a record's fields if its keeper could not use them.
    check: Callable[[dict[str, Any]], object]

    def process(self, records: Sequence[Record], out: Output) -> None:
        check, routed = self.check, []
        for record in records:
            try:
                fields = parse_object(record.value)
                check(fields)
                routed.append((collection_of(fields), record))
            except Refused as refusal:
                out.reject(record, refusal)
        out.forward_all(self.work, routed)
