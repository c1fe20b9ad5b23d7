"""The bytes of a short message: its header (3GPP TS 23.040) and its alphabets (TS 23.038)."""

from codecs import charmap_decode
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from gsmcodecs.charmaps import GSMCHARMAPS

GSM, UCS2, BINARY = "gsm", "utf-16-be", "binary"
# For bytes that may be GSM 03.38 or something like ASCII, as the operator chose.
GSM_OR_ASCII = "gsm or ascii"

_ESCAPE = b"\x1b"
_ONLY_IN_GSM = frozenset({*range(32), 127} - {9, 10, 13})
_SMPP_ALPHABETS = {
    1: GSM_OR_ASCII,
    2: BINARY,
    3: "latin-1",
    4: BINARY,
    5: "shift_jis",
    6: "iso8859-5",
    7: "iso8859-8",
    8: UCS2,
    10: "iso2022_jp",
    13: "euc_jp",
    14: "euc_kr",
}
# A header's elements, each as its identifier and length.
_CONCATENATION = ((0x00, 3), (0x08, 4))
_SINGLE_SHIFT, _LOCKING_SHIFT = (0x24, 1), (0x25, 1)
# With waiting messages, application ports, the centre's control and text formatting.
_WELL_KNOWN = {*_CONCATENATION, _SINGLE_SHIFT, _LOCKING_SHIFT}
_WELL_KNOWN |= {(0x01, 2), (0x04, 2), (0x05, 4), (0x06, 1), (0x0A, 3), (0x0A, 4)}


class Concatenation(NamedTuple):
    reference: int
    number: int
    total: int


class Header(NamedTuple):
    """A user data header. Its size includes the byte that states it."""

    size: int = 0
    part: Concatenation | None = None
    # The national languages of the GSM alphabet's two tables.
    locking_shift: int = 0
    single_shift: int = 0


NO_HEADER = Header()


def read_header(content: bytes) -> Header:
    """The header that `content` begins with. One that is longer than the content is none."""
    if not content or (size := content[0] + 1) > len(content):
        return NO_HEADER
    part, locking, single = None, 0, 0
    for kind, value in _elements(content[1:size]):
        if (kind, len(value)) in _CONCATENATION:
            part = Concatenation(int.from_bytes(value[:-2]), number=value[-1], total=value[-2])
        elif (kind, len(value)) == _LOCKING_SHIFT:
            locking = value[0]
        elif (kind, len(value)) == _SINGLE_SHIFT:
            single = value[0]
    return Header(size, part, locking, single)


def unannounced_header(content: bytes) -> Header:
    """Where no flag tells, a header is whole elements from end to end, one of them well known."""
    header = read_header(content)
    shapes = [(kind, len(value)) for kind, value in _elements(content[1 : header.size])]
    is_whole = 1 + sum(2 + length for _, length in shapes) == header.size
    return header if is_whole and _WELL_KNOWN.intersection(shapes) else NO_HEADER


def _elements(header: bytes) -> list[tuple[int, bytes]]:
    """The identifier and value of each whole element, in a header without its first byte."""
    found, start = [], 0
    while start + 2 <= len(header) and (end := start + 2 + header[start + 1]) <= len(header):
        found.append((header[start], header[start + 2 : end]))
        start = end
    return found


@cache
def alphabet_of(data_coding: int, default: str) -> str:
    """SMPP has values of its own below 16, and GSM's coding groups from there on."""
    group = data_coding >> 4
    if group == 0:
        return _SMPP_ALPHABETS.get(data_coding, default)
    if group < 8:
        return {0b0100: BINARY, 0b1000: UCS2}.get(data_coding & 0b1100, default)
    if group == 0xF and data_coding & 0b0100:
        return BINARY
    return UCS2 if group == 0xE else default


def decode(content: bytes, alphabet: str, header: Header = NO_HEADER) -> str:
    """It refuses nothing, or one odd byte would take a message past the filter."""
    if alphabet in (GSM, GSM_OR_ASCII):
        if content.isascii() and (
            alphabet == GSM or header.locking_shift or not _ONLY_IN_GSM.isdisjoint(content)
        ):
            return _from_gsm(content, header)
        return plain_text(content)
    if alphabet == UCS2:
        # Half an emoji is kept, to meet its other half in the next part.
        return content[: len(content) // 2 * 2].decode(UCS2, "surrogatepass")
    return content.decode("latin-1" if alphabet == BINARY else alphabet, "replace")


def plain_text(content: bytes) -> str:
    """Latin-1 keeps every byte of what is not UTF-8."""
    with suppress(ValueError):
        return content.decode("utf-8", "surrogatepass")
    return content.decode("latin-1")


def _from_gsm(content: bytes, header: Header) -> str:
    letters = _letters(header.locking_shift)
    if _ESCAPE not in content:
        return charmap_decode(content, "strict", letters)[0]
    escaped = _table(header.single_shift, "singleShift")
    texts = []
    for number, run in enumerate(content.split(_ESCAPE)):
        text = charmap_decode(run, "strict", letters)[0]
        # After an escape, a handset shows a code that the second table lacks as the plain letter.
        texts.append(
            chr(escaped[run[0]]) + text[1:] if number and run and run[0] in escaped else text
        )
    return "".join(texts)


@cache
def _letters(language: int) -> str:
    table = _table(language, "locking")
    return "".join(chr(table.get(code, ord(" "))) for code in range(128))


def _table(language: int, kind: str) -> dict[int, int]:
    tables = GSMCHARMAPS.get(language, {}).get(kind) or GSMCHARMAPS[0][kind]
    return tables["decode"]  # type: ignore[no-any-return]
