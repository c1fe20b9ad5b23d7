"""What a lane supplies in order to run on a schedule."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from siftstream.collections.collection import Collection
from siftstream.collections.job import Item, Job, Result
from siftstream.collections.metadata import metadata_of, own_time
from siftstream.collections.settings import WindowSettings
from siftstream.errors import Refused
from siftstream.kafka.topics import Topic
from siftstream.runtime import Stage

Fields = dict[str, Any]


class Parsed(NamedTuple):
    """Some records by column, as `Method.parse` and `Method.metadata` give them."""

    ids: Sequence[str | None]
    payloads: Sequence[bytes | None]
    metadata: Sequence[bytes]
    own_times: Sequence[float | None]


def _describe_items(collection: Collection, ids: Sequence[str]) -> Iterable[Fields]:
    return map(collection.describe, ids)


@dataclass(frozen=True)
class Reserved:
    """A collection that the lane fills by itself, and that users cannot add to."""

    window: WindowSettings
    # The record that a user once sent for an item; None if the lane made the item.
    users_record: Callable[[Item], Fields | None]


@dataclass(frozen=True, kw_only=True)
class Method:
    lane: str
    input: Topic
    # A good input record.
    probe: bytes
    # A record's id (None makes one up) and its payload (None deletes it). Raises `Refused`.
    parse: Callable[[Fields], tuple[str | None, bytes | None]]
    # The names that `parse` uses, and what is kept of a record that has others.
    fields: frozenset[str]
    metadata: Callable[[Fields, frozenset[str]], bytes] = metadata_of
    # Runs in a child process, so it must pickle: a module's function, or a `partial` of one.
    run: Callable[[Job], Result]
    results: Topic
    # Those of a collection for which nothing is set.
    settings: WindowSettings
    reserved: Mapping[str, Reserved] = field(default_factory=dict)
    interval_seconds: float
    timeout_seconds: float
    assignments: Topic | None = None
    # For `Result.events`.
    events: Topic | None = None
    # The field that names a member on the assignments topic.
    member_field: str = "id"
    # If the items are the members: each new payload's `cluster`, and what else to publish with it.
    place: Callable[[Collection, Sequence[bytes]], Sequence[Fields]] | None = None
    # Keeps up `items.index`. Called after a restore, and after a change of items or settings.
    keep_index: Callable[[Collection, Any], None] | None = None
    # Takes what a summary quotes of these deleted or replaced items out of it.
    redact: Callable[[Fields, Sequence[Item]], None] | None = None
    # These members as the export shows them.
    describe: Callable[[Collection, Sequence[str]], Iterable[Fields]] = _describe_items
    # Sorting a million items takes seconds; a run whose result ignores their order can skip it.
    sorts_items: bool = True
    max_record_bytes: int = 2**20
    fetch_bytes: int = Stage.fetch_bytes

    @property
    def items_are_members(self) -> bool:
        return self.place is not None or self.assignments is None

    def read(self, records: Sequence[Fields]) -> Parsed:
        """One record or more. Raises `Refused` if any is bad."""
        ids, payloads = zip(*map(self.parse, records), strict=True)
        if set().union(*records) <= self.fields:
            return Parsed(ids, payloads, [b""] * len(ids), [None] * len(ids))
        metadata = [self.metadata(fields, self.fields) for fields in records]
        return Parsed(ids, payloads, metadata, list(map(own_time, records)))

    def check_open(self, collection: str) -> None:
        if collection in self.reserved:
            detail = f"`{collection}` is filled from the filter's verdicts; choose another name"
            raise Refused("invalid_field", detail)
