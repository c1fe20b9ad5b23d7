"""Cuts XML into pieces that follow its markup.

Joined, the pieces are the text again, with its spacing, quotes and attribute order. Blanks before a
tag belong to that tag's piece.
"""

from siftstream.xml.engine.primitives import Bytes, helper, view, wide
from siftstream.xml.engine.spans import after_blanks, find, same_bytes

MAX_DEPTH = 256

# `<a` or `<a>`; `<a/>`; ` b=`; ` xmlns:c=`; `</a>` or `/>`; `>`, blanks or a byte-order mark.
OPEN, EMPTY, ATTRIBUTE, NAMESPACE, CLOSE, FILLER = range(6)
# An attribute's value includes its quotes, a text its CDATA sections and references.
COMMENT, INSTRUCTION, DOCTYPE, TEXT, VALUE = range(6, 11)

LESS, GREATER, SLASH, BANG, QUESTION, DASH, QUOTE, APOSTROPHE, SPACE = b"<>/!?-\"' "
OPEN_BRACKET, CLOSE_BRACKET, COLON, EQUALS = b"[]:="
_XMLNS = view(b"xmlns")


@helper
def most_pieces(text: Bytes) -> int:
    """A tag brings up to three, with the text before it, and a quote up to two."""
    count = 3
    for at in range(len(text)):
        count += 3 * (text[at] == LESS) + 2 * ((text[at] == QUOTE) | (text[at] == APOSTROPHE))
    return min(count, len(text))


@helper
def piece_of_content(text: Bytes, at: int, depth: int) -> tuple[int, int]:
    """The kind and the end of the piece that starts outside a tag."""
    end = len(text)
    at = after_blanks(text, at)
    if at + 2 >= end:
        return FILLER, end
    if text[at] != LESS or opens_cdata(text, at):
        while True:
            at = find(text, at, wide(LESS))
            if not opens_cdata(text, at):
                return (TEXT if depth else FILLER), at
            at = after_mark(text, at + 9, CLOSE_BRACKET, 2)
    second = text[at + 1]
    if second == SLASH:
        return CLOSE, min(find(text, at, wide(GREATER)) + 1, end)
    if second == QUESTION:
        return INSTRUCTION, after_mark(text, at + 2, QUESTION, 1)
    if second == BANG:
        if text[at + 2] == DASH:
            return COMMENT, after_mark(text, at + 4, DASH, 2)
        return DOCTYPE, _after_doctype(text, at + 2)
    name_end = at
    while name_end < end and text[name_end] > SPACE and text[name_end] not in (SLASH, GREATER):
        name_end += 1
    at = after_blanks(text, name_end)
    if at < end and text[at] == GREATER:
        return OPEN, at + 1
    if at < end and text[at] == SLASH:
        return EMPTY, min(at + 2, end)
    return OPEN, name_end


@helper
def piece_of_tag(text: Bytes, at: int, previous: int) -> tuple[int, int]:
    end = len(text)
    if previous in (ATTRIBUTE, NAMESPACE):
        return VALUE, min(find(text, at + 1, wide(text[at])) + 1, end)
    at = after_blanks(text, at)
    if at == end or text[at] == GREATER:
        return FILLER, min(at + 1, end)
    if text[at] == SLASH:
        return CLOSE, min(at + 2, end)
    kind = ATTRIBUTE
    if at + 5 < end and same_bytes(text, at, _XMLNS, wide(0), wide(5)):
        following = text[at + 5]
        if following <= SPACE or following in (COLON, EQUALS):
            kind = NAMESPACE
    at += 1
    while at < end and text[at] != QUOTE and text[at] != APOSTROPHE:
        at += 1
    return kind, at


@helper
def _after_doctype(text: Bytes, at: int) -> int:
    in_subset = False
    while at < len(text):
        byte = text[at]
        at += 1
        if byte in (QUOTE, APOSTROPHE):
            at = find(text, at, wide(byte)) + 1
        elif byte in (OPEN_BRACKET, CLOSE_BRACKET):
            in_subset = byte == OPEN_BRACKET
        elif byte == GREATER and not in_subset:
            return at
        elif byte == LESS and at + 1 < len(text):
            if text[at] == QUESTION:
                at = after_mark(text, at + 1, QUESTION, 1)
            elif text[at] == BANG and text[at + 1] == DASH:
                at = after_mark(text, at + 3, DASH, 2)
    return len(text)


@helper
def opens_cdata(text: Bytes, at: int) -> bool:
    if at + 2 >= len(text) or text[at] != LESS:
        return False
    return bool(text[at + 1] == BANG and text[at + 2] == OPEN_BRACKET)


@helper
def after_mark(text: Bytes, at: int, mark: int, times: int) -> int:
    """The place after the next `>` that follows `mark`, once or twice."""
    at = find(text, at + times, wide(GREATER))
    while at < len(text) and not text[at - 1] == text[at - times] == mark:
        at = find(text, at + 1, wide(GREATER))
    return min(at + 1, len(text))
