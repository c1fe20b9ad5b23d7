"""Steps 1 and 3 on one message: tokens to standard roots, and the sense that fits each root."""

import numpy as np
from numpy.typing import NDArray

from siftstream.sms.engine.alphabet import DIGIT, LETTER
from siftstream.sms.engine.compiled import Cells, Ints, mix, prefetch, subroutine
from siftstream.sms.engine.lexicon import CLUES, SENSES, Lookup, meaning_of
from siftstream.sms.engine.tokens import CHUNK, END, FLAGS, HASH, START, ends_chunk

# The columns of a term, which is a word of the normalised text. ROOT is 0 for an unknown word.
TOKEN, ROOT, IDENTITY, CONCEPT = range(4)
COLUMNS = 4


@subroutine
def normalise(text: Cells, tokens: Ints, lexicon: Lookup, terms: Ints) -> int:
    """A whole chunk is looked up before its tokens, for the sake of ":-D", "b/c" and "can't"."""
    count = token = 0
    while token < len(tokens):
        last = token
        while not ends_chunk(text, tokens, last):
            last += 1
        whole = last > token and meaning_of(lexicon.buckets, tokens[last, CHUNK])[1] > 0
        for part in range(last if whole else token, last + 1):
            first, length = meaning_of(lexicon.buckets, tokens[part, CHUNK if whole else HASH])
            if length == 0:
                terms[count, TOKEN], terms[count, ROOT] = part, 0
                terms[count, IDENTITY] = _unknown(tokens, part)
                count += 1
            for root in lexicon.meanings[first : first + length]:
                terms[count, TOKEN], terms[count, ROOT] = part, root
                terms[count, IDENTITY] = mix(-1 << 20, root)
                prefetch(lexicon.senses, root * SENSES * (1 + CLUES))
                count += 1
        token = last + 1
    return count


@subroutine
def _unknown(tokens: Ints, token: int) -> int:
    """Numbers of the same length are one term."""
    if tokens[token, FLAGS] & (LETTER | DIGIT) == DIGIT:
        return mix(-2 << 20, tokens[token, END] - tokens[token, START])
    return int(tokens[token, HASH])


@subroutine
def disambiguate(terms: Ints, lexicon: Lookup, present: NDArray[np.uint8]) -> None:
    """Simplified Lesk: the sense with most of its clues in the message; on a tie, the commonest."""
    for term in range(len(terms)):
        present[np.uint16(terms[term, ROOT])] = 1
    present[0] = 0
    for term in range(len(terms)):
        root, best = np.uint16(terms[term, ROOT]), SENSES - 1
        if lexicon.senses[root, 1, 0]:
            for sense in range(SENSES):
                overlap = 0
                for clue in range(CLUES):
                    overlap += present[lexicon.senses[root, sense, 1 + clue]]
                best = max(best, overlap * SENSES + SENSES - 1 - sense)
        terms[term, CONCEPT] = lexicon.senses[root, SENSES - 1 - best % SENSES, 0]
    for term in range(len(terms)):
        present[np.uint16(terms[term, ROOT])] = 0
