"""Splits cleaned text into tokens: runs of letters and digits, runs of marks, single symbols."""

import numpy as np

from siftstream.sms.engine.alphabet import ALNUM, CODE, DIGIT, KIND, LETTER, MARK, SYMBOL, UPPER
from siftstream.sms.engine.compiled import Cells, Ints, mix, subroutine

# The columns of a token. A chunk is all that stands between two spaces; CHUNK and SHAPE hash it
# up to the token's end, as written and with letters and digits masked ("Aa.a/00").
START, END, HASH, CHUNK, SHAPE, FLAGS = range(6)
COLUMNS = 6

# By a cell's kind, to spare the loop its tests: masks of all or no bits for whether it is in a
# chunk and whether its token goes on to the next kind, what of it a shape keeps, and a bit that
# keeps digits from counting as repeats.
_KIND_SHIFT = LETTER.bit_length() - 1
_KINDS = np.arange(0, KIND + 1, LETTER)
_IS_ALNUM, _IS_MARK = _KINDS & ALNUM != 0, _KINDS & MARK != 0
_IN_CHUNK = np.where(_KINDS, -1, 0)
_GOES_ON = np.where(np.outer(_IS_ALNUM, _IS_ALNUM) | np.outer(_IS_MARK, _IS_MARK), -1, 0)
_SHOWN = np.where(_IS_ALNUM, ALNUM | UPPER, CODE)
_UNREPEATABLE = np.where(_KINDS & DIGIT, 1 << 32, 0)


@subroutine
def tokenise(text: Cells, tokens: Ints) -> int:
    """Each character overwrites the current token's row, so that the loop has no branch to miss."""
    count = hashed = chunk = shape = flags = previous = 0
    inner, following = text[1:], text[2:]
    for place in range(len(following)):
        cell = inner[place]
        code, kind = cell & CODE, (cell & KIND) >> _KIND_SHIFT
        in_chunk, goes_on = (
            _IN_CHUNK[kind],
            _GOES_ON[kind, (following[place] & KIND) >> _KIND_SHIFT],
        )
        hashed, chunk, mask = mix(hashed, code), mix(chunk, code) & in_chunk, cell & _SHOWN[kind]
        shape = (shape if mask == previous else mix(shape, mask)) & in_chunk
        flags, previous = flags | cell, mask | _UNREPEATABLE[kind]
        row = tokens[np.uint64(count)]
        row[END], row[HASH], row[CHUNK], row[SHAPE], row[FLAGS] = (
            place + 2,
            hashed,
            chunk,
            shape,
            flags,
        )
        count += goes_on - in_chunk
        hashed, flags = hashed & goes_on, flags & goes_on
    end = 0
    for token in range(count):
        # Cleaning leaves no two spaces in a row.
        tokens[token, START] = end + (text[np.uint64(end)] & KIND == 0)
        end = tokens[token, END]
    return count


@subroutine
def ends_chunk(text: Cells, tokens: Ints, token: int) -> bool:
    return bool(text[tokens[token, END]] & KIND == 0)


@subroutine
def is_number(tokens: Ints, token: int) -> bool:
    return bool(tokens[token, FLAGS] & (LETTER | DIGIT | MARK | SYMBOL) == DIGIT)
