"""Many versions in one file: first versions and deltas, with like next to like, under LZMA."""

import lzma
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any

import msgspec

from siftstream.errors import UserError
from siftstream.formats import Format
from siftstream.xml.engine.charsets import UTF8
from siftstream.xml.engine.comparison import compare
from siftstream.xml.engine.document import Document, checked
from siftstream.xml.engine.edits import run_script
from siftstream.xml.engine.source import Source, charset
from siftstream.xml.engine.tree import read_tree
from siftstream.xml.engine.version import Version

ARCHIVE = Format("xml-archive", 2)
MAX_PAYLOAD_BYTES, MAX_RECORDS = 2**28, 5_000_000
# Position bits help with aligned data, which text is not.
_FILTERS = [{"id": lzma.FILTER_LZMA2, "preset": 6, "pb": 0, "dict_size": 2**25, "nice_len": 273}]
_DELETION = ""
_NO_DETAILS = None, None, None
_SIGNS_OF_DAMAGE = (
    lzma.LZMAError, msgspec.DecodeError, ValueError, IndexError, StopIteration, RecursionError,
)  # fmt: skip
# Checked before a list is made, so a damaged length claims no memory.
_BOUNDED = msgspec.Meta(max_length=MAX_RECORDS)


class _Chain(msgspec.Struct, array_like=True):
    """A document's records. Each script makes a version of the one before, or of nothing."""

    collection: str
    id: str
    # How much each version's number exceeds the one before.
    steps: Annotated[list[int], _BOUNDED] = []
    encodings: Annotated[list[str], _BOUNDED] = []
    scripts: Annotated[list[bytes], _BOUNDED] = []
    # The time, metadata and version id of each record that has any, by its place in the chain.
    details: dict[int, tuple[float | None, dict[str, Any] | None, str | None]] = {}


class _Contents(msgspec.Struct, array_like=True):
    # For each record in its first order, the place of its chain.
    order: Annotated[list[int], _BOUNDED]
    chains: Annotated[list[_Chain], _BOUNDED]


@dataclass
class _Open:
    chain: _Chain
    number: int = 0
    text: bytes = b""
    root: str = ""


@dataclass
class Packer:
    _documents: dict[tuple[str, str], _Open] = field(default_factory=dict)
    _order: list[tuple[str, str]] = field(default_factory=list)
    _script_bytes: int = 0

    def add(self, version: Version) -> None:
        """Raises `BadXml`, and then has added nothing."""
        document = None if version.xml is None else checked(version.xml)
        key = version.collection, version.id
        held = self._documents.setdefault(key, _Open(_Chain(*key)))
        self._order.append(key)
        if (details := (version.time, version.metadata, version.version_id)) != _NO_DETAILS:
            held.chain.details[len(held.chain.steps)] = details
        if document:
            self._extend(
                held, document, held.number + 1 if version.version is None else version.version
            )
        else:
            held.chain.steps.append(-held.number)
            held.chain.encodings.append(_DELETION)
            held.chain.scripts.append(b"")
            held.number = 0
        self._script_bytes += len(held.chain.scripts[-1])
        _check_size(len(self._order), self._script_bytes)

    def finish(self) -> bytes:
        keys = sorted(self._documents, key=lambda key: (self._documents[key].root, key))
        places = {key: place for place, key in enumerate(keys)}
        chains = [self._documents[key].chain for key in keys]
        payload = msgspec.msgpack.encode(_Contents([places[key] for key in self._order], chains))
        _check_size(len(self._order), len(payload))
        return ARCHIVE.seal(lzma.compress(payload, lzma.FORMAT_RAW, filters=_FILTERS))

    def _extend(self, held: _Open, document: Document, number: int) -> None:
        held.chain.steps.append(number - held.number)
        held.chain.encodings.append(document.source.encoding)
        comparison = compare(read_tree(held.text), document.tree)
        held.chain.scripts.append(comparison.forward())
        held.number, held.text, held.root = number, document.source.text, document.root()


def _check_size(records: int, size: int) -> None:
    if records > MAX_RECORDS or size > MAX_PAYLOAD_BYTES:
        raise UserError(
            f"an archive holds up to {MAX_RECORDS:,} records and {MAX_PAYLOAD_BYTES:,} bytes of "
            "first versions and deltas; pack these in several"
        )


def pack(versions: Iterable[Version]) -> bytes:
    packer = Packer()
    for version in versions:
        packer.add(version)
    return packer.finish()


def unpack(archive: bytes) -> Iterator[Version]:
    """In the order they were packed: as text if that was UTF-8, or else as exact bytes."""
    packed = ARCHIVE.unseal(archive)
    try:
        reader = lzma.LZMADecompressor(lzma.FORMAT_RAW, None, _FILTERS)
        contents = msgspec.msgpack.decode(
            reader.decompress(packed, MAX_PAYLOAD_BYTES), type=_Contents
        )
        documents = [_Open(chain) for chain in contents.chains]
        records = [
            enumerate(zip(c.steps, c.encodings, c.scripts, strict=True)) for c in contents.chains
        ]
        for place in contents.order:
            held, (row, (step, encoding, script)) = documents[place], next(records[place])
            details = held.chain.details.get(row, _NO_DETAILS)
            held.number += step
            if encoding == _DELETION:
                yield Version(held.chain.id, None, held.chain.collection, None, *details)
                continue
            held.text = run_script(script, held.text)
            source = Source(held.text, charset(encoding))
            xml = held.text.decode() if encoding == UTF8 else source.original()
            yield Version(held.chain.id, xml, held.chain.collection, held.number, *details)
    except _SIGNS_OF_DAMAGE as error:
        raise UserError("the archive is damaged: it cannot be decoded") from error
