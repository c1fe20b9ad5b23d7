"""A document's history: a record for each version, with the way back to the one before it."""

import builtins
from collections.abc import Sequence
from typing import Any

import msgspec

from siftstream.collections.metadata import metadata_fields
from siftstream.errors import UserError
from siftstream.formats import Format
from siftstream.xml.engine.charsets import UTF8
from siftstream.xml.engine.comparison import Comparison
from siftstream.xml.engine.edits import run_script
from siftstream.xml.engine.reordering import run_order, write_order
from siftstream.xml.engine.source import Source, charset
from siftstream.xml.engine.squeeze import squeeze, unsqueeze

HISTORY = Format("xml-history", 2)
# Every so many records hold a whole version, so that no read goes through more than these.
WHOLE_EVERY = 64

_SCRIPT, _SQUEEZED_SCRIPT, _WHOLE, _ORDER = range(4)
_WORTH_SQUEEZING_BYTES, _WORTH_ORDERING_MOVES = 96, 16
# Indexing the text as a dictionary takes longer than compressing a script.
_LEVEL, _LONG_LEVEL, _LONG_TEXT_BYTES = 6, 3, 2**17
_SHOWN = ("time", "bytes", "cluster", "inserts", "deletes", "updates", "moves", "size")


class NotFound(UserError):
    pass


class Entry(msgspec.Struct, array_like=True, omit_defaults=True):
    time: int
    bytes: int
    cluster: int
    inserts: int
    deletes: int
    updates: int
    size: int
    packing: int = _SCRIPT
    way_back: builtins.bytes = b""
    # None for UTF-8.
    previous_encoding: str | None = None
    moves: int = 0
    # A JSON object, or nothing.
    metadata: builtins.bytes = b""

    def describe(self, version: int) -> dict[str, Any]:
        shown = {name: getattr(self, name) for name in _SHOWN}
        return {"version": version} | shown | {"metadata": metadata_fields(self.metadata)}


_decode = msgspec.msgpack.Decoder(Entry).decode


def add_way_back(
    entry: Entry, version: int, comparison: Comparison, text: bytes, previous: Source
) -> None:
    if version % WHOLE_EVERY == 0:
        entry.packing, entry.way_back = _WHOLE, squeeze(previous.text)
    else:
        entry.way_back = script = comparison.backward()
        if len(script) > _WORTH_SQUEEZING_BYTES:
            level = _LEVEL if len(text) <= _LONG_TEXT_BYTES else _LONG_LEVEL
            squeezed = squeeze(script, text, level)
            if len(squeezed) < len(script):
                entry.packing, entry.way_back = _SQUEEZED_SCRIPT, squeezed
        if entry.moves >= _WORTH_ORDERING_MOVES:
            order = write_order(comparison, previous.text, text)
            if len(order) < len(entry.way_back):
                entry.packing, entry.way_back = _ORDER, order
    entry.previous_encoding = None if previous.encoding == UTF8 else previous.encoding


def write_entry(entry: Entry) -> bytes:
    return bytes([HISTORY.version]) + msgspec.msgpack.encode(entry)


def read_entry(record: bytes) -> Entry:
    try:
        HISTORY.check_version(record[0])
        return _decode(memoryview(record)[1:])
    except (msgspec.DecodeError, IndexError, UnicodeError, RecursionError):
        raise UserError("a history record is damaged: it cannot be decoded") from None


def way_to(version: int, current: int) -> range:
    """The records that `rewind` needs."""
    if not 1 <= version <= current:
        raise NotFound(f"there is no version {version}; the document has 1 to {current}")
    return range(version + 1, min(current, (version // WHOLE_EVERY + 1) * WHOLE_EVERY) + 1)


def rewind(current: Source, records: Sequence[bytes]) -> Source:
    text, encoding = current
    for entry in map(read_entry, reversed(records)):
        if entry.packing == _WHOLE:
            text = unsqueeze(entry.way_back)
        elif entry.packing == _ORDER:
            text = run_order(entry.way_back, text)
        elif entry.packing == _SQUEEZED_SCRIPT:
            text = run_script(unsqueeze(entry.way_back, text), text)
        else:
            text = run_script(entry.way_back, text)
        encoding = charset(entry.previous_encoding or UTF8)
    return Source(text, encoding)
