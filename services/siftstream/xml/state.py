"""What the lane keeps on its state topic. A key is a letter and a list; a value has a version."""

import builtins
from typing import Any

import msgspec

from siftstream.collections.tombstones import Stamp
from siftstream.errors import UserError
from siftstream.formats import Format
from siftstream.xml.engine.tracker import Head

STATE = Format("xml-state", 2)

# The letter, with the rest of the key and the value:
COLLECTION = b"c"  # name: the next cluster id
BASIS = b"b"  # name: the profile and level that its stored anchors come from
DOCUMENT = b"d"  # serial number: `StoredDocument`
TEXT = b"t"  # key on the shelf: its item
OFFSETS = b"o"  # serial number and page: where a full page of versions is on the history topic
SEEN = b"v"  # collection, and hashes of a document's id and of a version id: nothing
_KEYS: dict[bytes, Any] = {
    COLLECTION: tuple[str],
    BASIS: tuple[str],
    DOCUMENT: tuple[int],
    TEXT: tuple[int],
    OFFSETS: tuple[int, int],
    SEEN: tuple[str, bytes, bytes],
}


class StoredDocument(msgspec.Struct, array_like=True, gc=False):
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
    # Format 1 ends here. The rest is as in `Head`.
    time: int | None = None
    metadata: builtins.bytes = b""
    root: str = ""
    sketch: builtins.bytes = b""
    names: builtins.bytes = b""

    def head(self, serial: int) -> Head:
        time = self.stamp.timestamp // 1000 if self.time is None else self.time
        return Head(
            serial, self.version, self.encoding, self.bytes,
            time, self.metadata, self.root, self.sketch, self.names,
        )  # fmt: skip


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
            if stored_key[:1] == letter:
                STATE.check_version(stored[0])
                found[read_key(stored_key[1:])] = read_value(memoryview(stored)[1:])
    except msgspec.DecodeError as error:
        raise UserError(f"the XML state is damaged: {error}") from error
    return found


def history_key(partition: int, serial: int, version: int) -> bytes:
    return msgspec.msgpack.encode((partition, serial, version))
