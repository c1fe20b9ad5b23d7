"""A text or an attribute value as a parser would read it."""

import html
import re

import numpy as np

from siftstream.xml.engine.primitives import Bytes, helper, wide
from siftstream.xml.engine.scanner import CLOSE_BRACKET, GREATER, LESS, SPACE, opens_cdata

BLANK = 0

_AMPERSAND, _SEMICOLON, _HASH_SIGN, _LETTER_X = b"&;#x"
_NAMED = np.array(
    [
        (int.from_bytes(name), ord(character))
        for name, character in zip((b"lt", b"gt", b"amp", b"quot", b"apos"), "<>&\"'", strict=True)
    ]
)
_FNV_PRIME = np.uint64(0x100000001B3)
_ESCAPE = re.compile(r"<!\[CDATA\[(.*?)]]>|&#(x?)(\w+);|&(lt|gt|amp|quot|apos);", re.DOTALL)


def parsed_value(written: str, is_attribute: bool) -> str:
    """With references resolved, CDATA unwrapped and line ends as XML has them."""
    written = re.sub(r"\r\n?", "\n", written)
    return _ESCAPE.sub(_unescaped, re.sub(r"[\n\t]", " ", written) if is_attribute else written)


def _unescaped(escape: re.Match[str]) -> str:
    if escape[3]:
        return chr(int(escape[3], 16 if escape[2] else 10))
    return html.unescape(escape[0]) if escape[4] else escape[1]


@helper
def value_hash(text: Bytes, at: int, end: int) -> int:
    """With references resolved, CDATA unwrapped and blanks collapsed; `BLANK` if that is all."""
    running, trimmed, after_blank, in_cdata = 1, BLANK, True, False
    # The bytes of a resolved reference that are still to be hashed, the first one lowest.
    queued = 0
    while at < end or queued:
        if queued:
            byte, queued = queued & 255, queued >> 8
        else:
            byte = wide(text[np.uint64(at)])
            at += 1
            if in_cdata:
                may_end = byte == CLOSE_BRACKET and at + 1 < end
                if may_end and text[at] == CLOSE_BRACKET and text[at + 1] == GREATER:
                    at, in_cdata = at + 2, False
                    continue
            elif byte == _AMPERSAND:
                queued, at = _reference(text, at, end)
                continue
            elif byte == LESS and opens_cdata(text, at - 1):
                at, in_cdata = at + 8, True
                continue
        blank = byte <= SPACE
        if not (blank & after_blank):
            running = wide(np.uint64(running ^ max(byte, SPACE)) * _FNV_PRIME)
        trimmed = trimmed if blank else running
        after_blank = blank
    return trimmed


@helper
def _reference(text: Bytes, at: int, end: int) -> tuple[int, int]:
    """The UTF-8 of the reference after an `&`, and its end. An entity's name stays as it is."""
    stop = at
    if at + 1 < end and text[at] == _HASH_SIGN:
        base, point = (16 if text[at + 1] == _LETTER_X else 10), 0
        stop += 2 if base == 16 else 1
        while stop < end and text[stop] != _SEMICOLON:
            point = (point * base + (text[stop] & 15) + 9 * (text[stop] >> 6)) & 0x1FFFFF
            stop += 1
        if point < 0x80:
            return point, stop + 1
        packed, lead, lead_limit = 0, 0x80, 0x40
        while point >= lead_limit:
            packed = packed << 8 | 0x80 | point & 0x3F
            point, lead, lead_limit = point >> 6, lead >> 1 | 0x80, lead_limit >> 1
        return packed << 8 | lead | point, stop + 1
    name = 0
    while stop < min(end, at + 5) and text[stop] != _SEMICOLON:
        name = name * 256 + text[stop]
        stop += 1
    for row in range(len(_NAMED)):
        if _NAMED[row, 0] == name:
            return _NAMED[row, 1], stop + 1
    return _AMPERSAND, at
