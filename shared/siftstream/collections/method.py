"""What a lane supplies in order to run on a schedule."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from siftstream.collections.collection import Collection, Window
from siftstream.collections.job import Job, Result
from siftstream.kafka.topics import Topic


@dataclass(frozen=True, kw_only=True)
class Method:
    lane: str
    input: Topic
    # A good input record.
    probe: bytes
    # A record's id (None makes one up) and its payload (None deletes it). Raises `Refused`.
    parse: Callable[[dict[str, Any]], tuple[str | None, bytes | None]]
    # Runs in a child process, so it must pickle: a module's function, or a `partial` of one.
    run: Callable[[Job], Result]
    results: Topic
    # The window of the collection with this name.
    window: Callable[[str], Window]
    interval_seconds: float
    timeout_seconds: float
    assignments: Topic | None = None
    # The field that names a member on the assignments topic.
    member_field: str = "id"
    # If the items are the members: the current cluster, or None, of each of these new payloads.
    place: Callable[[Collection, Sequence[bytes]], Sequence[int | None]] | None = None
    # Sorting a million items takes seconds; a run whose result ignores their order can skip it.
    sorts_items: bool = True
    max_record_bytes: int = 2**20
