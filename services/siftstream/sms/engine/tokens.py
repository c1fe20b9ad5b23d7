"""Splits cleaned text into tokens: runs of letters and digits, runs of marks, single symbols."""

from siftstream.sms.engine.alphabet import ALNUM, CODE, DIGIT, KIND, LETTER, MARK, SYMBOL, UPPER
from siftstream.sms.engine.compiled import Cells, Ints, mix, subroutine

# The columns of a token. A chunk is all that stands between two spaces; CHUNK and SHAPE hash it
# up to the token's end, as written and with letters and digits masked ("Aa.a/00").
START, END, HASH, CHUNK, SHAPE, FLAGS = range(6)
COLUMNS = 6


@subroutine
def tokenise(text: Cells, tokens: Ints) -> int:
    """Each character overwrites the current token's row, so that the loop has no branch to miss."""
    count = start = hashed = chunk = shape = flags = 0
    previous = 0
    for place in range(1, len(text) - 1):
        cell, following = text[place], text[place + 1]
        in_chunk = 0 - (cell & KIND != 0)
        code = cell & CODE
        hashed, chunk = mix(hashed, code) & in_chunk, mix(chunk, code) & in_chunk
        mask = cell & (ALNUM | UPPER) if cell & ALNUM else code
        repeats = (mask == previous) & (cell & DIGIT == 0)
        shape = (shape if repeats else mix(shape, mask)) & in_chunk
        flags |= cell
        previous = mask
        row = tokens[count]
        row[START], row[END], row[HASH] = start + 1, place + 1, hashed
        row[CHUNK], row[SHAPE], row[FLAGS] = chunk, shape, flags
        in_word = (cell & ALNUM != 0) & (following & ALNUM != 0)
        goes_on = 0 - (in_word | (cell & following & MARK != 0))
        count += ~goes_on & in_chunk & 1
        hashed, flags = hashed & goes_on, flags & goes_on
        start = start if goes_on else place
    return count


@subroutine
def ends_chunk(text: Cells, tokens: Ints, token: int) -> bool:
    return bool(text[tokens[token, END]] & KIND == 0)


@subroutine
def is_number(tokens: Ints, token: int) -> bool:
    return bool(tokens[token, FLAGS] & (LETTER | DIGIT | MARK | SYMBOL) == DIGIT)
