"""The delta between two files: readable, reversible, and small enough to send."""

from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, NamedTuple

import msgspec

from siftstream.errors import UserError
from siftstream.formats import Format
from siftstream.records.frames import Library, to_frame
from siftstream.xml.engine.changes import Change, changes
from siftstream.xml.engine.charsets import decode
from siftstream.xml.engine.comparison import Comparison, Tally, compare
from siftstream.xml.engine.document import Document, checked
from siftstream.xml.engine.edits import run_script
from siftstream.xml.engine.given_keys import key_table
from siftstream.xml.engine.profiles import Keys
from siftstream.xml.engine.source import Source, charset
from siftstream.xml.engine.squeeze import squeeze, unsqueeze

DELTA = Format("xml-delta", 2)


class _Side(NamedTuple):
    """One of the two versions, and the script that makes it of the other."""

    digest: bytes
    encoding: str
    script: bytes


@dataclass(frozen=True)
class Delta:
    """Turns one exact sequence of bytes into another, and back."""

    _old: _Side
    _new: _Side

    def __repr__(self) -> str:
        return f"<Delta from {self._old.digest[:4].hex()} to {self._new.digest[:4].hex()}>"

    def inverse(self) -> "Delta":
        return Delta(self._new, self._old)

    def apply(self, xml: bytes | str) -> bytes:
        content = xml if isinstance(xml, bytes) else xml.encode()
        if (digest := _digest(content)) != self._old.digest:
            if digest == self._new.digest:
                raise UserError("the document is already what this delta would make of it")
            raise UserError("the delta was made for another document, or another version of it")
        try:
            text = decode(content, charset(self._old.encoding)).encode()
            result = Source(
                run_script(self._new.script, text), charset(self._new.encoding)
            ).original()
        except UnicodeError:
            result = b""
        if _digest(result) != self._new.digest:
            raise UserError("the delta is damaged: its result is not the version it was made from")
        return result

    def to_bytes(self) -> bytes:
        return DELTA.seal(squeeze(msgspec.msgpack.encode((self._old, self._new))))

    @staticmethod
    def from_bytes(content: bytes) -> "Delta":
        payload = unsqueeze(DELTA.unseal(content))
        try:
            return Delta(*msgspec.msgpack.decode(payload, type=tuple[_Side, _Side]))
        except (msgspec.DecodeError, UnicodeError):
            raise UserError("the delta is damaged: it cannot be decoded") from None


@dataclass(frozen=True)
class Diff:
    """Two versions compared."""

    _old: Source
    _new: Source
    _comparison: Comparison

    @property
    def tally(self) -> Tally:
        return self._comparison.tally

    @property
    def identical(self) -> bool:
        return self._old == self._new

    def __repr__(self) -> str:
        counts = (f"{name}={count:,}" for name, count in self.tally._asdict().items())
        return f"<Diff {' '.join(counts)}>"

    def changes(self, limit: int | None = None, offset: int = 0) -> list[Change]:
        """Inserts, deletes and updates, then moves. Formatting is in the delta, but not here."""
        return list(self.each_change(limit, offset))

    def each_change(self, limit: int | None = None, offset: int = 0) -> Iterator[Change]:
        """`changes` one at a time, for when there are millions."""
        return changes(self._comparison, limit, offset)

    def to_frame(self, library: Library | None = None) -> Any:
        rows = self.changes()
        columns = {name: [row[n] for row in rows] for n, name in enumerate(Change._fields)}
        return to_frame(columns, library)

    def delta(self) -> Delta:
        old, new, compared = self._old, self._new, self._comparison
        return Delta(
            _Side(_digest(old.original()), old.encoding, compared.backward()),
            _Side(_digest(new.original()), new.encoding, compared.forward()),
        )


def diff(old: bytes | str, new: bytes | str, keys: Keys = ()) -> Diff:
    """`keys`, such as "product=@sku", take the place of those that would be found.

    >>> difference = diff('<a n="1"/>', '<a n="2"/>')
    >>> difference.changes()
    [Change(op='update', path='/a/@n', old='1', new='2')]
    >>> difference.delta().inverse().apply(b'<a n="2"/>')
    b'<a n="1"/>'
    """
    return diff_documents(checked(old), checked(new), keys)


def diff_documents(old: Document, new: Document, keys: Keys = ()) -> Diff:
    return Diff(old.source, new.source, compare(old.tree, new.tree, key_table(keys)))


def _digest(content: bytes) -> bytes:
    return sha256(content).digest()[:12]
