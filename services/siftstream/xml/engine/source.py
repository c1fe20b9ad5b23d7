"""A version's bytes as UTF-8, with what it takes to get those bytes back."""

import codecs
import re
from typing import NamedTuple

from siftstream.errors import UserError
from siftstream.xml.engine import charsets
from siftstream.xml.engine.charsets import UTF8

MAX_BYTES = 16 * 2**20
# No encoding grows more than threefold as UTF-8.
MAX_TEXT_BYTES = 3 * MAX_BYTES

# XML 1.0, appendix F: the first bytes tell the family of the encoding, the declaration the rest.
_FIRST_BYTES = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    b"<\0\0\0": "utf-32-le",
    b"\0\0\0<": "utf-32-be",
    b"<\0": "utf-16-le",
    b"\0<": "utf-16-be",
}
_WIDE = re.compile(b"|".join(map(re.escape, _FIRST_BYTES)))
_DECLARED = re.compile(rb"<\?xml\s[^>]{0,200}?encoding\s*=\s*[\"']([A-Za-z][\w.-]{0,40})[\"']")


class BadXml(UserError):
    """A version that cannot be accepted. `cause` is one of a few fixed words."""

    def __init__(self, cause: str, detail: str) -> None:
        super().__init__(detail)
        self.cause = cause


class Source(NamedTuple):
    text: bytes
    encoding: str = UTF8

    def original(self) -> bytes:
        return (
            self.text
            if self.encoding == UTF8
            else charsets.encode(self.text.decode(), self.encoding)
        )


def read_source(xml: bytes | str) -> Source:
    """Bytes are in the encoding that they declare; a string is text, whatever it declares."""
    try:
        content = xml if isinstance(xml, bytes) else xml.encode()
    except UnicodeEncodeError as error:
        where = place(error.object[: error.start].encode())
        raise BadXml("ill_formed", f"{where}: half of a surrogate pair is no character") from None
    if len(content) > MAX_BYTES:
        raise BadXml("too_large", f"{len(content):,} bytes of XML; the limit is {MAX_BYTES:,}")
    if not content:
        raise BadXml("ill_formed", "line 1, column 1: the document is empty")
    if isinstance(xml, str):
        return Source(content)
    faults = []
    for encoding in _encodings_of(xml):
        try:
            return _decoded(content, encoding)
        except BadXml as fault:
            faults.append(fault)
    raise faults[0]


def _decoded(content: bytes, encoding: str) -> Source:
    try:
        text = charsets.decode(content, encoding)
        source = Source(content if encoding == UTF8 else text.encode(), encoding)
        if source.original() == content:
            # ASCII is the same version whether it came as text or as bytes.
            return Source(content) if source.text == content else source
    except UnicodeDecodeError as error:
        before = charsets.decode(content[: error.start], encoding, "replace").encode(
            errors="replace"
        )
        raise BadXml("ill_formed", f"{place(before)}: these bytes are not {encoding}") from None
    except UnicodeError:
        pass
    raise BadXml("encoding", f"this {encoding} cannot be restored byte for byte; use UTF-8")


def place(before: bytes) -> str:
    """Name the place that follows this UTF-8."""
    line, last = before.count(b"\n") + 1, before[before.rfind(b"\n") + 1 :]
    return f"line {line}, column {len(last.decode(errors='replace')) + 1}"


def charset(stored: str) -> str:
    """An encoding's name from a stored record, checked."""
    if not charsets.is_known(stored):
        raise _unknown(stored)
    return stored


def _encodings_of(content: bytes) -> list[str]:
    if wide := _WIDE.match(content):
        return [_FIRST_BYTES[wide[0]]]
    if not (declared := _DECLARED.match(content)):
        return [UTF8]
    if not (names := charsets.readings(declared[1].decode())):
        raise _unknown(declared[1].decode())
    # .NET declares UTF-16 in what it then saves as UTF-8; real UTF-16 would not have matched.
    return [UTF8] if names[0].startswith(("utf-16", "utf-32")) else names


def _unknown(name: str) -> BadXml:
    return BadXml("encoding", f"the encoding {name[:40]!r} is unknown")
