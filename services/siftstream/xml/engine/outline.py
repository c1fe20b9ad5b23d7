"""What lxml has to see of a document: all but its plain nodes, for which a comment stands in.

A node is plain if it is well-formed wherever it stands in the root: its names are ASCII, with no
prefix but the root's, and its only references are the five that XML defines. This never refuses
anything. Whatever is in doubt is left in the outline.
"""

import string

import numpy as np

from siftstream.kernels import kernel
from siftstream.xml.engine.primitives import Bytes, Ints, helper, nones, view, wide
from siftstream.xml.engine.scanner import (
    ATTRIBUTE,
    CLOSE,
    CLOSE_BRACKET,
    COLON,
    COMMENT,
    DASH,
    DOCTYPE,
    EMPTY,
    EQUALS,
    FILLER,
    GREATER,
    LESS,
    NAMESPACE,
    OPEN,
    OPEN_BRACKET,
    SLASH,
    SPACE,
    TEXT,
    VALUE,
    after_mark,
)
from siftstream.xml.engine.spans import after_blanks, copy_bytes, find, same_bytes
from siftstream.xml.engine.tree import (
    AFTER,
    ENTRY,
    ENTRY_KIND,
    KIND,
    LENGTH,
    MEANING,
    OFFSET,
    START,
    Tree,
    is_attribute,
    name_span,
    root_of,
    span_of,
)

_STAND_IN, _NO_VALUE = view(b"<!---->"), view(b'""')
_CDATA, _XML = view(b"<![CDATA["), view(b"xml")
_REFERENCES = view(b"&amp;&lt;&gt;&quot;&apos;")
_AMPERSAND, _SEMICOLON, _TAB, _LINE_FEED, _CARRIAGE_RETURN = b"&;\t\n\r"
_STARTS_NAME = np.isin(np.arange(256), list(f"{string.ascii_letters}_".encode()))
_IN_NAME = _STARTS_NAME | np.isin(np.arange(256), list(f"{string.digits}.-".encode()))
# These keep the work linear, and a name within lxml's limit.
_MOST_ATTRIBUTES, _LONGEST_NAME = 32, 1000


@kernel
def outline(tree: Tree) -> Bytes:
    """It is well-formed if and only if the text is, given that the text is UTF-8."""
    text, pieces, entries, digests = tree
    root = root_of(tree)
    if _has_odd_character(text) or _has_subset(tree, root):
        return text.copy()
    is_plain = np.empty(len(entries), np.bool_)
    for entry in range(len(entries)):
        at, kind = entries[entry, START], entries[entry, ENTRY_KIND]
        is_plain[entry] = _is_plain(tree, root, at, at + entries[entry, LENGTH], kind)
    # The number of pieces in doubt before each one.
    doubts, closers = np.zeros(len(pieces), np.int32), nones(len(entries))
    for piece in range(len(digests)):
        entry, kind = pieces[piece, ENTRY], pieces[piece, KIND]
        is_sure = is_plain[entry]
        if kind == ATTRIBUTE:
            is_sure &= _is_first_of_its_name(tree, piece)
        elif kind == OPEN and closers[entry] != pieces[pieces[piece, AFTER] - 1, ENTRY]:
            if _ends_with_its_name(tree, piece):
                closers[entry] = pieces[pieces[piece, AFTER] - 1, ENTRY]
            else:
                is_sure = False
        doubts[piece + 1] = doubts[piece] + (not is_sure)
    out = np.empty(len(text) + len(_STAND_IN) * len(digests), np.uint8)
    return out[: _write(text, pieces, doubts, out)]


@helper
def _write(text: Bytes, pieces: Ints, doubts: Ints, out: Bytes) -> int:
    at = piece = depth = wide(0)
    stood_in_until = -1
    while piece < len(pieces) - 1:
        kind, after = pieces[piece, KIND], wide(pieces[piece, AFTER])
        may_go = kind == COMMENT or (depth > 0 and (kind <= EMPTY or kind == TEXT))
        is_plain = doubts[after] == doubts[piece]
        if may_go and is_plain:
            if piece != stood_in_until:
                at = copy_bytes(_STAND_IN, wide(0), out, at, len(_STAND_IN))
            piece = stood_in_until = after
        elif kind == VALUE and pieces[piece - 1, KIND] == ATTRIBUTE and is_plain:
            at = copy_bytes(_NO_VALUE, wide(0), out, at, len(_NO_VALUE))
            piece += 1
        else:
            start = wide(pieces[piece, OFFSET])
            at = copy_bytes(text, start, out, at, pieces[piece + 1, OFFSET] - start)
            depth += (kind == OPEN) - (kind == CLOSE)
            piece += 1
    return at


@helper
def _has_odd_character(text: Bytes) -> bool:
    """A control character, U+FFFE or U+FFFF. Without branches, these loops become vector code."""
    found = False
    for at in range(len(text)):
        byte = text[at]
        is_blank = (byte == _TAB) | (byte == _LINE_FEED) | (byte == _CARRIAGE_RETURN)
        found |= (byte < SPACE) & (not is_blank)
    for at in range(len(text) - 2):
        found |= (text[at] == 0xEF) & (text[at + 1] == 0xBF) & (text[at + 2] >= 0xBE)
    return found


@helper
def _has_subset(tree: Tree, root: int) -> bool:
    """A DOCTYPE's own declarations may give any element more attributes."""
    for piece in range(root):
        if tree.pieces[piece, KIND] == DOCTYPE:
            start, end = span_of(tree, piece)
            if find(tree.text[:end], start, wide(OPEN_BRACKET)) < end:
                return True
    return False


@helper
def _ends_with_its_name(tree: Tree, element: int) -> bool:
    start, end = span_of(tree, element)
    at, stop = span_of(tree, tree.pieces[element, AFTER] - 1)
    if tree.text[at] == SLASH:
        return True
    at, stop = name_span(tree.text, at + len("</"), stop)
    return stop - at == end - start and same_bytes(tree.text, start, tree.text, at, end - start)


@helper
def _is_first_of_its_name(tree: Tree, attribute: int) -> bool:
    """Prefixes aside, since two may stand for one namespace."""
    _, pieces, entries, _ = tree
    name = entries[pieces[attribute, ENTRY], MEANING]
    for other in range(attribute - 2, attribute - 2 * _MOST_ATTRIBUTES, -2):
        if other < 0 or not is_attribute(pieces[other, KIND]):
            return True
        if entries[pieces[other, ENTRY], MEANING] == name:
            break
    return False


@helper
def _is_plain(tree: Tree, root: int, start: int, end: int, kind: int) -> bool:
    """Whether a piece is, taken alone."""
    text = tree.text[:end]
    if kind in (TEXT, VALUE):
        return _is_plain_text(text, start, kind == TEXT)
    at = after_blanks(text, start)
    if kind == COMMENT:
        return _is_comment(text, at)
    if kind == ATTRIBUTE:
        stop = after_blanks(text, _after_name(tree, root, text, at))
        return (
            start < at < stop < end and text[stop] == EQUALS and after_blanks(text, stop + 1) == end
        )
    if kind <= EMPTY or (kind == CLOSE and text[at] == LESS):
        name = at + 1 + (kind == CLOSE)
        stop = _after_name(tree, root, text, name)
        if stop in (name, end):
            return stop > name and kind == OPEN
        return after_blanks(text, stop) + 1 + (kind == EMPTY) == end and text[-1] == GREATER
    # What is left of these two is the end of a start tag.
    return kind in (CLOSE, FILLER) and text[-1] == GREATER


@helper
def _after_name(tree: Tree, root: int, text: Bytes, start: int) -> int:
    """Where the plain part of a name ends."""
    end = _after_local_name(text, start)
    if start < end < len(text) and text[end] == COLON and _is_declared(tree, root, start, end):
        stop = _after_local_name(text, end + 1)
        return stop if stop > end + 1 else end
    return end


@helper
def _after_local_name(text: Bytes, at: int) -> int:
    end = min(len(text), at + _LONGEST_NAME)
    if at < end and _STARTS_NAME[text[at]]:
        while at < end and _IN_NAME[text[at]]:
            at += 1
    return at


@helper
def _is_declared(tree: Tree, root: int, start: int, end: int) -> bool:
    """Whether this prefix is XML's own, or one that the root declares."""
    text, length = tree.text, end - start
    for piece in range(root + 1, root + 2 * _MOST_ATTRIBUTES, 2):
        if piece >= len(tree.digests) or not is_attribute(tree.pieces[piece, KIND]):
            break
        if tree.pieces[piece, KIND] == NAMESPACE:
            at, stop = span_of(tree, piece)
            at += len("xmlns:")
            if stop - at == length and same_bytes(text, at, text, start, length):
                return True
    return length == len(_XML) and same_bytes(text, start, _XML, wide(0), length)


@helper
def _is_comment(text: Bytes, at: int) -> bool:
    """Whether its first two dashes after the opening ones are the closing ones."""
    end = len(text)
    if end - at < len(_STAND_IN) or text[at + 3] != DASH:
        return False
    at = find(text, at + 4, wide(DASH))
    while at + 1 < end and text[at + 1] != DASH:
        at = find(text, at + 2, wide(DASH))
    return at + 3 == end and text[end - 1] == GREATER


@helper
def _is_plain_text(text: Bytes, at: int, in_content: bool) -> bool:
    start, end, has_marks = at, len(text), False
    for byte in text[start:]:
        has_marks |= (byte == LESS) | (byte == _AMPERSAND) | (byte == GREATER)
    while has_marks and at < end:
        byte = text[np.uint64(at)]
        if byte == LESS:
            is_cdata = end - at > len(_CDATA) and same_bytes(text, at, _CDATA, wide(0), len(_CDATA))
            if not (in_content and is_cdata):
                return False
            start = at = after_mark(text, at + len(_CDATA), wide(CLOSE_BRACKET), wide(2))
            continue
        if byte == _AMPERSAND and not _is_reference(text, at):
            return False
        if byte == GREATER and at > start and text[at - 1] == CLOSE_BRACKET:
            return False
        at += 1
    return True


@helper
def _is_reference(text: Bytes, at: int) -> bool:
    start = wide(0)
    while start < len(_REFERENCES):
        length = find(_REFERENCES, start, wide(_SEMICOLON)) + 1 - start
        if at + length <= len(text) and same_bytes(text, at, _REFERENCES, start, length):
            return True
        start += length
    return False
