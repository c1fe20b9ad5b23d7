"""What a message's wording is weighed against: its route, its signs, and how familiar it is."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from siftstream.kernels.keys import key_table
from siftstream.sms.engine.alphabet import CODE, DIGIT, LETTER, SYMBOL
from siftstream.sms.engine.compiled import Cells, Floats, Ints, inlined, subroutine, top_bits
from siftstream.sms.engine.features import Workspace
from siftstream.sms.engine.ownership import contact_signs
from siftstream.sms.engine.phrases import JOINED_SCRIPTS, opening_at, passes, sieve_of, signs_at
from siftstream.sms.engine.signs import SIGNS, Route, Sign
from siftstream.sms.engine.tokens import END, FLAGS, HASH, START

VOCABULARY_BITS = 19
# Up to the first share of new words a text is familiar; from the second it is wholly unfamiliar.
_FEW_NEW, _MOSTLY_NEW = 0.15, 0.65
_IN_WORD = LETTER | DIGIT | SYMBOL
_TEXT_SIGNS = (1 << Sign.BRAND_IN_HOST) - 1
_BRAND = 1 << Sign.BRAND | 1 << Sign.BRAND_IN_HOST
_TROUBLE = 1 << Sign.THREAT | 1 << Sign.VERIFY | 1 << Sign.UNDELIVERED | 1 << Sign.REFUND
# A forger could add these at no cost.
_EXCUSES = 1 << Sign.OFFER | 1 << Sign.TERMS


class Context(NamedTuple):
    """The log-odds are those of the wording times its trust, plus a push for each sign."""

    phrases: Ints
    sieve: NDArray[np.uint8]  # of the phrases
    owners: Ints
    vocabulary: NDArray[np.uint8]  # a bit for the hash of each word met in training
    trust: Floats  # by route: for familiar wording, and for unfamiliar
    pushes: Floats  # by route and sign


class Findings(NamedTuple):
    """By message."""

    signs: Ints  # a bit for each
    routes: Ints
    unfamiliar: Floats  # from 0 to 1


def blank_vocabulary() -> NDArray[np.uint8]:
    return np.zeros(2**VOCABULARY_BITS // 8, np.uint8)


def no_context() -> Context:
    """Leaves the log-odds of the wording as they are."""
    empty = key_table(np.zeros(0, np.int64), np.zeros(0, np.int64))
    trust, pushes = np.ones((len(Route), 2)), np.zeros((len(Route), SIGNS))
    return Context(empty, sieve_of(empty), empty, ~blank_vocabulary(), trust, pushes)


@inlined
def read_context(
    codes: Cells, contacts: Ints, folds: Cells, work: Workspace, context: Context, learn: bool
) -> tuple[int, int, float]:
    """The signs, route and unfamiliarity of the text just analysed. `learn` adds its words.

    `contacts` are the finder's rows for it, and `folds` the finder's cells.
    """
    text, words = work.text[: work.sizes[0]], work.tokens[: work.sizes[1]]
    signs = met = new = starts = 0
    # Where phrases may start is noted first, so that this loop has no branch to miss.
    for word in range(len(words)):
        start, end = words[word, START], words[word, END]
        is_word = words[word, FLAGS] & (LETTER | SYMBOL) != 0
        if max(text[np.uint64(start)] & CODE, text[np.uint64(end - 1)] & CODE) < JOINED_SCRIPTS:
            work.starts[np.uint64(starts)] = start
            starts += passes(context.sieve, opening_at(text, start, _IN_WORD)) & is_word
            counts = is_word & (words[word, FLAGS] & DIGIT == 0)
            met += counts
            new += counts & _is_new(context.vocabulary, words[word, HASH], learn & counts)
            continue
        for place in range(start, end if is_word else start):
            if text[place] & CODE >= JOINED_SCRIPTS:
                opening = opening_at(text, place, _IN_WORD)
                work.starts[np.uint64(starts)] = place
                starts += passes(context.sieve, opening)
                met, new = met + 1, new + _is_new(context.vocabulary, opening, learn)
    for start in work.starts[:starts]:
        signs |= signs_at(text, start, _IN_WORD, context.phrases, context.sieve)
    more, route = 0, Route.NONE.value
    if len(contacts):
        lists = context.owners, context.phrases, context.sieve
        more, route = contact_signs(codes, contacts, folds, work, lists)
    unfamiliar = (new / (met + 1) - _FEW_NEW) / (_MOSTLY_NEW - _FEW_NEW)
    signs = signs & _TEXT_SIGNS | more | 1 << Sign.START.value
    if route == Route.OTHER_LINK.value and signs & _BRAND and signs & _TROUBLE:
        signs = signs & ~_EXCUSES | 1 << Sign.IMPERSONATION.value
    return signs, route, min(max(unfamiliar, 0.0), 1.0)


@subroutine
def _is_new(vocabulary: NDArray[np.uint8], hashed: int, learn: bool) -> int:
    bit = top_bits(hashed, VOCABULARY_BITS)
    if learn:
        vocabulary[bit >> 3] |= 1 << (bit & 7)
    return int(vocabulary[bit >> 3] >> (bit & 7) & 1 == 0)


@inlined
def weigh(context: Context, signs: int, route: int, unfamiliar: float) -> tuple[float, float]:
    """The trust in the wording, and the sum of the pushes."""
    push = context.pushes[route, Sign.UNFAMILIAR.value] * unfamiliar
    while signs:
        push += context.pushes[route, trailing_zeros(signs)]
        signs &= signs - 1
    familiar, strange = context.trust[route, 0], context.trust[route, 1]
    return familiar + (strange - familiar) * unfamiliar, push
