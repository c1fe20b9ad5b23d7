"""Features of a message as a whole: its size and its mix of characters."""

import numpy as np

from siftstream.sms.engine.alphabet import CODE, DIGIT, LETTER, MARK, SYMBOL, UPPER
from siftstream.sms.engine.compiled import Cells, Ints, subroutine
from siftstream.sms.engine.families import FIRST_SLOTS, Family
from siftstream.sms.engine.tokens import END, FLAGS, START

# The sum of LINK, EMAIL and NUMBER, as far as the message has them.
CONTACTS = "contacts"
# Each measure is one feature: the range between two of its steps in which it falls.
STEPS = {
    "{} characters": (10, 20, 35, 50, 70, 90, 110, 130, 145, 162, 200, 320),
    "{} digits": (1, 2, 3, 5, 8, 12, 16, 22, 30),
    "capitals: {}% of its letters": (1, 3, 6, 10, 15, 25, 40, 70),
    "punctuation: {}% of its characters": (1, 3, 5, 8, 12, 20),
    "{} emoji, symbols or ideographs": (1, 2, 4),
    "{} currency signs": (1, 2),
    "{} digits in its longest number": (1, 2, 3, 4, 5, 6, 7, 10, 11, 12, 14),
    "{} words that mix letters and digits": (1, 2, 3, 5),
    CONTACTS: (1, 2, 3, 4, 5, 6, 7),
    "{} disguised words": (1,),
}
RANGES = 16
NUMBER = 4
_PHONE_DIGITS = 8
_RANGE_OF = np.array(
    [np.searchsorted(steps, np.arange(321), "right") for steps in STEPS.values()], np.uint8
)
_FIRST_SLOT = int(FIRST_SLOTS[Family.META])


@subroutine
def meta_features(
    text: Cells, tokens: Ints, contact: int, disguised: bool, slots: Cells
) -> tuple[int, int]:
    """Write a slot for each of STEPS; gives their count, and `contact` with NUMBER added."""
    # Sums of 32 bits fill a vector register twice as well.
    digits = letters = capitals = marks = symbols = currency = np.int32(0)
    for place in range(len(text)):
        cell, code = text[place], text[place] & CODE
        digits = np.int32(digits + (cell & DIGIT != 0))
        letters = np.int32(letters + (cell & LETTER != 0))
        capitals = np.int32(capitals + (cell & (LETTER | UPPER) == LETTER | UPPER))
        marks = np.int32(marks + (cell & MARK != 0))
        symbols = np.int32(symbols + (cell & SYMBOL != 0))
        is_currency = (code == ord("$")) | (code == ord("£")) | (code >> 5 == ord("€") >> 5)
        currency = np.int32(currency + is_currency)
    longest = mixed = 0
    for token in range(len(tokens) if digits else 0):
        if tokens[token, FLAGS] & DIGIT:
            mixed += tokens[token, FLAGS] & LETTER != 0
            run = 0
            for place in range(tokens[token, START], tokens[token, END]):
                run = run + 1 if text[place] & DIGIT else 0
                longest = max(longest, run)
    if digits >= _PHONE_DIGITS and _has_phone_number(text):
        contact |= NUMBER
    values = (
        max(len(text) - 2, 0),
        int(np.int64(digits)),
        100 * int(capitals) // max(int(letters), 1),
        100 * int(marks) // len(text),
        int(np.int64(symbols)),
        int(np.int64(currency)),
        longest,
        mixed,
        contact,
        int(disguised),
    )
    for measure in range(len(values)):
        found = _RANGE_OF[measure, min(values[measure], _RANGE_OF.shape[1] - 1)]
        slots[measure] = _FIRST_SLOT + measure * RANGES + found
    return len(values), contact


@subroutine
def _has_phone_number(text: Cells) -> bool:
    """Eight digits in a row, or ten with spaces, hyphens or brackets among them, unlike a date."""
    digits = run = 0
    for cell in text:
        code = cell & CODE
        run = run + 1 if cell & DIGIT else 0
        if run:
            digits += 1
            if run >= _PHONE_DIGITS or (digits >= 10 and run >= 3):
                return True
        elif code != ord(" ") and code != ord("-") and code != ord(")"):
            digits = 0
    return False
