"""Steps 1 and 3 on one message: tokens to standard roots, and the sense that fits each root."""

import numpy as np
from numpy.typing import NDArray

from siftstream.kernels.intrinsics import prefetch
from siftstream.sms.engine.alphabet import DIGIT, LETTER
from siftstream.sms.engine.compiled import Cells, Ints, mix, subroutine
from siftstream.sms.engine.lexicon import CLUES, SENSES, Lookup, meaning_of
from siftstream.sms.engine.tokens import CHUNK, END, FLAGS, HASH, START, ends_chunk

# The columns of a term, which is a word of the normalised text. ROOT is 0 for an unknown word.
# The last column is room for a list of the terms that have several senses.
TOKEN, ROOT, IDENTITY, CONCEPT, _AMBIGUOUS = range(5)
COLUMNS = 5


@subroutine
def normalise(text: Cells, tokens: Ints, lexicon: Lookup, terms: Ints) -> int:
    """A known chunk replaces its tokens, for the sake of ":-D", "b/c" and "can't"."""
    count = chunk_start = 0
    for token in range(len(tokens)):
        first, length = meaning_of(lexicon.buckets, tokens[token, HASH])
        is_last = ends_chunk(text, tokens, token)
        if is_last & (tokens[token, CHUNK] != tokens[token, HASH]):
            whole = meaning_of(lexicon.buckets, tokens[token, CHUNK])
            if whole[1]:
                (first, length), count = whole, chunk_start
        # A word that is unknown takes the same path, which spares a branch that is hard to guess.
        unknown = _unknown(tokens, token)
        for place in range(first, first + max(length, 1)):
            root = lexicon.meanings[np.uint64(place)] if length > 1 else place
            term = terms[np.uint64(count)]
            term[TOKEN], term[ROOT] = token, root
            term[IDENTITY] = mix(-1 << 20, root) if length else unknown
            prefetch(lexicon.senses, root * SENSES * (1 + CLUES))
            count += 1
        chunk_start = count if is_last else chunk_start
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
    ambiguous = 0
    for term in range(len(terms)):
        root = np.uint16(terms[term, ROOT])
        present[root] = 1
        terms[term, CONCEPT] = lexicon.senses[root, 0, 0]
        terms[np.uint64(ambiguous), _AMBIGUOUS] = term
        ambiguous += lexicon.senses[root, 1, 0] != 0
    present[0] = 0
    for place in range(ambiguous):
        term = terms[place, _AMBIGUOUS]
        root, best = np.uint16(terms[term, ROOT]), 0
        for sense in range(SENSES):
            overlap = 0
            for clue in range(CLUES):
                overlap += present[lexicon.senses[root, sense, 1 + clue]]
            best = max(best, overlap * SENSES + SENSES - 1 - sense)
        terms[term, CONCEPT] = lexicon.senses[root, SENSES - 1 - best % SENSES, 0]
    for term in range(len(terms)):
        present[np.uint16(terms[term, ROOT])] = 0
