"""What a run is given and what it gives back. The child process needs nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec

from siftstream.collections.identities import stable_ids


class Item(msgspec.Struct, array_like=True, gc=False):
    """A document, an edge or a row, as it is held and stored."""

    id: str
    payload: bytes
    metadata: bytes
    own_time: float | None
    # Its record's time in milliseconds, and that record's place on the input topic.
    timestamp: int
    partition: int
    offset: int
    # The state record that holds it.
    page: int = -1

    @property
    def time(self) -> float:
        return self.timestamp / 1000 if self.own_time is None else self.own_time


@dataclass(frozen=True)
class Job:
    """A snapshot of one collection. Items are sorted by id, unless `Method.sorts_items` is off."""

    collection: str
    ids: list[str]
    payloads: list[bytes]
    # Each item's own time, or else its record's, in seconds.
    times: list[float]
    now: float
    # What the last run left, and the placements since.
    members: dict[str, int]
    attachments: dict[str, bytes]
    next_cluster_id: int
    # Each item's other fields, as JSON or empty.
    metadata: list[bytes] = field(default_factory=list)
    # The collection's settings, by name.
    settings: dict[str, Any] = field(default_factory=dict)

    def cluster_ids(self, members: Sequence[str], labels: Sequence[int]) -> dict[int, int]:
        """The lasting id of each label."""
        return stable_ids(labels, [self.members.get(m) for m in members], self.next_cluster_id)


@dataclass(frozen=True)
class Result:
    # Published as JSON, with `collection`, `run`, `time` and `items` added. Keep it under 1 MB.
    summary: dict[str, Any]
    # Each member's cluster id. Those that differ from before go to the assignments topic.
    members: dict[str, int] = field(default_factory=dict)
    # Models, layouts and pictures of any size, kept with the collection's state.
    attachments: dict[str, bytes] = field(default_factory=dict)
    # What the run noticed. Each names its kind in `event`, and gets the summary's added fields.
    events: list[dict[str, Any]] = field(default_factory=list)
