"""A file as the records of an input topic."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from siftstream.app.lanes import INPUTS
from siftstream.errors import UserError
from siftstream.kafka.records import KeyValue
from siftstream.kafka.topics import Topic
from siftstream.records.options import AnyReading
from siftstream.runtime.records import MAX_NAME_LENGTH


def input_topic(name: str) -> Topic:
    topics = {topic.name: topic for topic in INPUTS}
    if name not in topics:
        raise UserError(f"{name} is not an input topic; choose from {', '.join(topics)}")
    return topics[name]


def file_records(
    topic: Topic, path: Path, reading: AnyReading, collection: str | None = None
) -> Iterator[KeyValue]:
    """`collection` is for the records that name none."""
    if collection is None:
        return INPUTS[topic].records(topic, path, reading)
    if topic.name.startswith("sms."):
        raise UserError("messages belong to no collection; leave out --collection")
    if not 0 < len(collection) <= MAX_NAME_LENGTH:
        raise UserError(f"--collection takes a name of 1 to {MAX_NAME_LENGTH:,} characters")
    if collection in INPUTS[topic].reserved:
        raise UserError(f"the service fills {collection!r} itself; choose another --collection")
    records = INPUTS[topic].records(topic, path, reading)
    return ((key, _in_collection(value, collection)) for key, value in records)


def _in_collection(value: bytes | None, collection: str) -> bytes:
    fields = msgspec.json.decode(value or b"{}")
    if fields.get("collection") is None:
        fields["collection"] = collection
    return msgspec.json.encode(fields)
