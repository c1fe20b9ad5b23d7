"""A file as the records of an input topic."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from siftstream.app.lanes import INPUTS
from siftstream.errors import UserError
from siftstream.kafka.records import KeyValue
from siftstream.kafka.topics import MIB, Topic
from siftstream.records.options import AnyReading
from siftstream.runtime.records import MAX_NAME_LENGTH
from siftstream.xml.topics import XML_VERSIONS

_PIECE_BYTES = 64 * MIB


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
    check_collection(topic, collection)
    records = INPUTS[topic].records(topic, path, reading)
    return ((key, in_collection(value, collection)) for key, value in records)


def git_records(topic: Topic, folder: Path, collection: str) -> Iterator[list[KeyValue]]:
    """In pieces, since a history may not fit in memory, and any part of it can be sent again."""
    from siftstream.xml.git_history import git_versions
    from siftstream.xml.records import keyed_record

    if topic != XML_VERSIONS:
        raise UserError(f"--git is for {XML_VERSIONS.name}")
    check_collection(topic, collection)
    piece: list[KeyValue] = []
    size = 0
    for version in git_versions(folder):
        piece.append(record := keyed_record(version._replace(collection=collection)))
        if (size := size + len(record[1])) > _PIECE_BYTES:
            yield piece
            piece, size = [], 0
    yield piece


def check_collection(topic: Topic, collection: str, setting: str = "--collection") -> None:
    if topic.name.startswith("sms."):
        raise UserError(f"messages belong to no collection; leave out {setting}")
    if not 0 < len(collection) <= MAX_NAME_LENGTH:
        raise UserError(f"{setting} takes a name of 1 to {MAX_NAME_LENGTH:,} characters")
    if collection in INPUTS[topic].reserved:
        raise UserError(f"the service fills {collection!r} itself; choose another {setting}")


def in_collection(value: bytes | None, collection: str) -> bytes:
    fields = msgspec.json.decode(value or b"{}")
    if fields.get("collection") is None:
        fields["collection"] = collection
    return msgspec.json.encode(fields)
