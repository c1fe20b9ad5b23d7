"""Reads a row of digits, and decides by its form and the words around it if one can ring it."""

from siftstream.kernels.text import Cells, Ints, subroutine
from siftstream.verdicts.indicators import rows
from siftstream.verdicts.indicators.characters import (
    CURRENCY,
    DIGIT,
    DOT,
    HYPHEN,
    LETTER,
    MARGIN,
    SPACE,
    extend,
)
from siftstream.verdicts.indicators.cues import CALL, FILLER, MONEY, PLAIN, REFERENCE, cue_at
from siftstream.verdicts.indicators.link_reader import is_ip_address

# The digits that every way of writing a number has: some countries have no more.
SIGNIFICANT_DIGITS = 8
_MOST_DIGITS = 15
_ZERO = ord("0") | DIGIT
_PLUS, _OPEN, _CLOSE, _COMMA = map(ord, "+(),")
_SEPARATORS = (SPACE, DOT, HYPHEN, _OPEN, _CLOSE)
_MARKS_REFERENCE = tuple(map(ord, "#*№=_"))
_MARKS_TIME = tuple(map(ord, ":/%"))
_LOOK_BACK, _LOOK_AHEAD = 48, 32
# The lengths of a number's groups, one in each hexadecimal digit.
_DATES = (0x422, 0x224, 0x124, 0x214)


@subroutine
def read_number(text: Cells, first: int, cues: Ints, row: Ints) -> tuple[bool, int]:
    """Whether a call-back number begins here, with `row` filled if so; and where the digits end."""
    start = first - (text[first - 1] == _OPEN)
    has_plus = text[start - 1] == _PLUS
    start -= has_plus
    end, count, groups, value = _read_groups(text, first, has_plus)
    if not SIGNIFICANT_DIGITS <= count <= _MOST_DIGITS or value < 10 ** (SIGNIFICANT_DIGITS - 2):
        return False, end
    if _is_date(groups, has_plus) or is_ip_address(text, first, end):
        return False, end
    cue, adjacent = _cue_before(text, start, cues)
    if _is_amount(text, start, end, cues) or (cue == MONEY and adjacent):
        return False, end
    if not (has_plus or (cue == CALL and adjacent)):
        if _is_in_code(text, start, end) or (cue == REFERENCE and adjacent):
            return False, end
        if cue != CALL and not _looks_dialled(text, first, count, groups):
            is_bare = groups < 16 and 10 <= count <= 12
            if not is_bare or cue == REFERENCE or _reference_follows(text, end, cues):
                return False, end
    row[rows.KIND], row[rows.DIGITS], row[rows.KEY] = rows.NUMBER, value, significant_key(value)
    row[rows.START] = row[rows.OWNER] = row[rows.HOST] = row[rows.PATH] = start
    row[rows.HOST_END] = row[rows.END] = end
    return True, end


@subroutine
def significant_key(value: int) -> int:
    key = 0
    for _ in range(SIGNIFICANT_DIGITS):
        key = extend(key, ord("0") + value % 10)
        value //= 10
    return key


@subroutine
def _read_groups(text: Cells, first: int, has_plus: bool) -> tuple[int, int, int, int]:
    """The end, the count of digits, the lengths of their groups, and their value."""
    national = text[first] == _ZERO and text[first + 1] != _ZERO
    complete = 10 if national else 11 if has_plus else 13 if text[first] == _ZERO else len(text)
    place, count, groups, value = first, 0, 0, 0
    while True:
        end = _end_of_digits(text, place)
        # In "+44 (0)20", the 0 is not dialled.
        if not (count and text[place] == _ZERO and text[place + 1] == _CLOSE):
            for digit in text[place:end]:
                value = value % 10**_MOST_DIGITS * 10 + (digit & 15)
            count += end - place
            groups = (groups & 0xFFFFFFF) << 4 | min(end - place, 15)
        following = end
        while following < end + 2 and text[following] in _SEPARATORS:
            following += 1
        if not text[following] & DIGIT or (text[end] == DOT and text[end + 1] == SPACE):
            return end, count, groups, value
        if text[end] != HYPHEN:
            after = _end_of_digits(text, following)
            is_whole = end - place >= 8 or count >= complete
            is_other = text[after] in _MARKS_TIME or (text[after] & LETTER and count >= 8)
            if is_whole or is_other or (after - following >= 9 and not has_plus):
                return end, count, groups, value
        place = following


@subroutine
def _end_of_digits(text: Cells, place: int) -> int:
    while text[place] & DIGIT:
        place += 1
    return place


@subroutine
def _is_date(groups: int, has_plus: bool) -> bool:
    """A date, perhaps with an hour and minutes after it."""
    return not has_plus and (groups in _DATES or groups >> 4 in _DATES or groups >> 8 in _DATES)


@subroutine
def _is_amount(text: Cells, start: int, end: int, cues: Ints) -> bool:
    if text[start] == _ZERO:
        return False
    before, after = start - 1 - (text[start - 1] == SPACE), end + (text[end] == SPACE)
    has_cents = text[end] in (DOT, _COMMA) and 0 < _end_of_digits(text, end + 1) - end - 1 <= 2
    unit_follows = text[after] & CURRENCY != 0 or cue_at(text, after, cues) == MONEY
    starts_price = unit_follows and (text[after + 1] | text[after + 2]) & DIGIT != 0
    return bool(has_cents or text[before] & CURRENCY or (unit_follows and not starts_price))


@subroutine
def _is_in_code(text: Cells, start: int, end: int) -> bool:
    """As in `RR123456785GB`, `#12345678` and `INV-0012345678`."""
    before = text[start - 1]
    hyphenated = before == HYPHEN and text[start - 2] & LETTER and text[start] != _ZERO
    return bool((before | text[end]) & LETTER or before in _MARKS_REFERENCE or hyphenated)


@subroutine
def _looks_dialled(text: Cells, first: int, count: int, groups: int) -> bool:
    """With a trunk prefix, or in groups that are neither thousands nor a card's fours."""
    if text[first] == _ZERO:
        return 9 <= count <= 14
    return 10 <= count <= 12 and groups > 15 and groups & 0xFFF not in (0x333, 0x444)


@subroutine
def _cue_before(text: Cells, start: int, cues: Ints) -> tuple[int, bool]:
    """The nearest cue, and whether only words such as "number is" stand in between."""
    adjacent = True
    for place in range(start - 1, max(start - _LOOK_BACK, MARGIN) - 1, -1):
        cue = cue_at(text, place, cues)
        if cue & (CALL | REFERENCE) or (cue == MONEY and adjacent):
            return cue, adjacent
        adjacent &= cue in (0, FILLER) and not text[place] & DIGIT
    return PLAIN, False


@subroutine
def _reference_follows(text: Cells, end: int, cues: Ints) -> bool:
    for place in range(end, min(end + _LOOK_AHEAD, len(text) - MARGIN)):
        cue = cue_at(text, place, cues)
        if cue & (CALL | REFERENCE):
            return cue == REFERENCE
    return False
