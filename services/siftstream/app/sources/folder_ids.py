"""Keeps the files of two folders apart in one collection.

The first folder that a collection gets names its files by their paths inside it, and any other by
their whole paths. Which came first is recorded in Kafka.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from siftstream.formats import Format
from siftstream.kafka import commands
from siftstream.kafka.catalog import ensure_topics
from siftstream.kafka.records import KeyValue
from siftstream.kafka.topics import Topic, shared_topic
from siftstream.program.settings import KafkaSettings
from siftstream.program.terminal import note
from siftstream.records.fields import fingerprint
from siftstream.records.files import name_of
from siftstream.runtime.records import DEFAULT_COLLECTION

SENT = shared_topic("watch")
_FORMAT = Format("first-folder", 1)


async def kept_apart(
    kafka: KafkaSettings,
    topic: Topic,
    folder: Path,
    collection: str | None,
    records: Iterable[KeyValue],
) -> Iterator[KeyValue]:
    # Read first, so that a bad folder does not count as the collection's first.
    values = [value for _, value in records if value]
    prefix = await id_prefix(kafka, topic, folder, collection or DEFAULT_COLLECTION)
    return (with_prefix(prefix, value) for value in values)


async def id_prefix(kafka: KafkaSettings, topic: Topic, folder: Path, collection: str) -> str:
    """What goes before the path of a file inside this folder, to make its id."""
    path, start = name_of(folder.resolve()), f"first/{fingerprint([topic.name, collection])}/"
    await ensure_topics(kafka, [SENT])
    # Of two that claim a collection at once, the topic's order decides.
    while (first := await _first_folder(kafka, start.encode())) is None:
        claim = f"{start}{fingerprint([path])}".encode(), _FORMAT.seal(path.encode())
        await commands.send(kafka, SENT, [claim])
    if first == path:
        return ""
    note(
        f"{collection!r} was first sent {first}, so these files' ids are their whole paths. "
        "To replace that folder's files, give --same-folder."
    )
    return f"{path.rstrip('/')}/"


def with_prefix(prefix: str, value: bytes) -> tuple[bytes, bytes]:
    """A record's key and value."""
    fields = msgspec.json.decode(value)
    fields["id"] = prefix + fields["id"]
    return fields["id"].encode(), msgspec.json.encode(fields)


def claimed_path(stored: bytes) -> str:
    return _FORMAT.unseal(stored).decode()


async def _first_folder(kafka: KafkaSettings, start: bytes) -> str | None:
    claims = [
        record.value
        async for records in commands.watch(kafka, SENT.name)
        for record in records
        if record.value and record.key and record.key.startswith(start)
    ]
    return claimed_path(claims[0]) if claims else None
