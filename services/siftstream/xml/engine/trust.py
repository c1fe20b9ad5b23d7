"""How much a field looks like a key, by its name and the form of its values."""

from siftstream.xml.engine.primitives import NONE, Bytes, helper, view
from siftstream.xml.engine.scanner import OPEN, SPACE, VALUE
from siftstream.xml.engine.tree import KIND, Tree, span_of

# Factors on the evidence for a key. A measurement, such as a price or a time, seldom is one.
NAMED, CODE, PLAIN, MEASUREMENT, PROSE = 1.25, 1.05, 1.0, 0.7, 0.0

_KEY_ENDINGS = view(b"id key sku code isbn ")
_LONGEST_PHRASE_BYTES, _MOST_DIGITS = 60, 18
_ZERO, _NINE, _POINT, _COMMA, _COLON, _MINUS = b"09.,:-"
_LOWER_CASE_BIT = 32


@helper
def trust_in_value(tree: Tree, piece: int) -> float:
    start, end = _trimmed(tree, piece)
    digits = marks = blanks = 0
    for byte in tree.text[start:end]:
        digits += _ZERO <= byte <= _NINE or byte == _MINUS
        marks += byte in (_POINT, _COMMA, _COLON)
        blanks += byte <= SPACE
    if blanks and end - start > _LONGEST_PHRASE_BYTES:
        return PROSE
    # A few other characters may be a currency, a unit or a time zone.
    if marks and digits > end - start - digits - marks - blanks:
        return MEASUREMENT
    return PLAIN if blanks or digits == end - start else CODE


@helper
def is_named_as_key(tree: Tree, piece: int) -> bool:
    """Whether the attribute or element that holds this value has a name such as `orderId`."""
    if tree.pieces[piece, KIND] == VALUE:
        piece -= 1
    else:
        while tree.pieces[piece, KIND] != OPEN:
            piece -= 1
    start, end = span_of(tree, piece)
    first = 0
    for last in range(len(_KEY_ENDINGS)):
        if _KEY_ENDINGS[last] == SPACE:
            if _ends_with(tree.text[start:end], _KEY_ENDINGS[first:last]):
                return True
            first = last + 1
    return False


@helper
def whole_number(tree: Tree, piece: int) -> int:
    start, end = _trimmed(tree, piece)
    number = 0
    for byte in tree.text[start:end]:
        if not _ZERO <= byte <= _NINE or end - start > _MOST_DIGITS:
            return NONE
        number = 10 * number + byte - _ZERO
    return number


@helper
def _ends_with(name: Bytes, ending: Bytes) -> bool:
    matched = 0
    for back in range(1, min(len(name), len(ending)) + 1):
        matched += name[-back] | _LOWER_CASE_BIT == ending[-back]
    return matched == len(ending)


@helper
def _trimmed(tree: Tree, piece: int) -> tuple[int, int]:
    start, end = span_of(tree, piece)
    while start < end and tree.text[start] <= SPACE:
        start += 1
    while start < end and tree.text[end - 1] <= SPACE:
        end -= 1
    return start, end
