"""What the lane keeps on its state topic. A key is a letter and a list; a value has a version."""

from typing import Any, NamedTuple

import msgspec

from siftstream.collections.tombstones import Stamp
from siftstream.errors import UserError
from siftstream.formats import Format

STATE = Format("xml-state", 1)

# The letter, with the rest of the key and the value:
COLLECTION = b"c"  # name: the next cluster id
DOCUMENT = b"d"  # serial number: `StoredDocument`
TEXT = b"t"  # key on the shelf: its item
OFFSETS = b"o"  # serial number and page: where a full page of versions is on the history topic
_KEYS: dict[bytes, Any] = {
    COLLECTION: tuple[str],
    DOCUMENT: tuple[int],
    TEXT: tuple[int],
    OFFSETS: tuple[int, int],
}


class StoredDocument(NamedTuple):
    collection: str
    id: str
    version: int
    encoding: str
    bytes: int
    # The cluster that takes its id from this document, or 0.
    anchor_of: int
    stamp: Stamp
    # Where the versions after the last full page are on the history topic.
    partition: int
    offsets: list[int]


def key(letter: bytes, *rest: object) -> bytes:
    return letter + msgspec.msgpack.encode(rest)


def value(content: object) -> bytes:
    return bytes([STATE.version]) + msgspec.msgpack.encode(content)


def read(state: dict[bytes, bytes], letter: bytes, kind: Any) -> dict[Any, Any]:
    """The values under one letter, each by the rest of its key."""
    found = {}
    read_key, read_value = (msgspec.msgpack.Decoder(each).decode for each in (_KEYS[letter], kind))
    try:
        for stored_key, stored in state.items():
            if stored_key.startswith(letter):
                STATE.check_version(stored[0])
                found[read_key(stored_key[1:])] = read_value(memoryview(stored)[1:])
    except msgspec.DecodeError as error:
        raise UserError(f"the XML state is damaged: {error}") from error
    return found


def history_key(partition: int, serial: int, version: int) -> bytes:
    return msgspec.msgpack.encode((partition, serial, version))
