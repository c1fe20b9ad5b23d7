"""What a message's wording is weighed against: its route, its signs, and how familiar it is."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from siftstream.kernels.keys import key_table
from siftstream.sms.engine.alphabet import CODE, DIGIT, LETTER, SYMBOL
from siftstream.sms.engine.compiled import Cells, Floats, Ints, subroutine, top_bits
from siftstream.sms.engine.features import Workspace
from siftstream.sms.engine.ownership import contact_signs
from siftstream.sms.engine.phrases import JOINED_SCRIPTS, signs_at
from siftstream.sms.engine.signs import SIGNS, Route, Sign
from siftstream.sms.engine.tokens import END, FLAGS, HASH, START
from siftstream.verdicts.indicators.characters import fold
from siftstream.verdicts.indicators.finder import find_in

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
    return Context(empty, empty, ~blank_vocabulary(), trust, pushes)


@subroutine
def read_context(
    codes: Cells, work: Workspace, context: Context, finder: Any, learn: bool
) -> tuple[int, int, float]:
    """The signs, route and unfamiliarity of the text just analysed. `learn` adds its words."""
    text, words = work.text[: work.sizes[0]], work.tokens[: work.sizes[1]]
    signs = met = new = 0
    for word in range(len(words)):
        start, end = words[word, START], words[word, END]
        if not words[word, FLAGS] & (LETTER | SYMBOL):
            continue
        if max(text[start] & CODE, text[end - 1] & CODE) < JOINED_SCRIPTS:
            signs |= signs_at(text, start, _IN_WORD, context.phrases)[0]
            if not words[word, FLAGS] & DIGIT:
                met, new = met + 1, new + _is_new(context.vocabulary, words[word, HASH], learn)
            continue
        for place in range(start, end):
            if text[place] & CODE >= JOINED_SCRIPTS:
                found, opening = signs_at(text, place, _IN_WORD, context.phrases)
                signs |= found
                met, new = met + 1, new + _is_new(context.vocabulary, opening, learn)
    folded = work.folded[: fold(codes, finder[0], work.folded, work.origins)]
    contacts = work.contacts[: find_in(folded, finder[1], finder[2], work.contacts)]
    more, route = contact_signs(folded, contacts, words, context.owners, context.phrases)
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


@subroutine
def weigh(context: Context, signs: int, route: int, unfamiliar: float) -> tuple[float, float]:
    """The trust in the wording, and the sum of the pushes."""
    push = context.pushes[route, Sign.UNFAMILIAR.value] * unfamiliar
    for sign in range(SIGNS):
        push += context.pushes[route, sign] * (signs >> sign & 1)
    familiar, strange = context.trust[route, 0], context.trust[route, 1]
    return familiar + (strange - familiar) * unfamiliar, push
