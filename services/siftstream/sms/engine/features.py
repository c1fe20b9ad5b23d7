"""One message through every step, to its distinct features. Training and scoring both use this."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from siftstream.kernels import kernel
from siftstream.sms.engine import meaning, tokens
from siftstream.sms.engine.alphabet import CODE, DIGIT
from siftstream.sms.engine.cleaning import clean
from siftstream.sms.engine.compiled import Cells, Ints, mix, subroutine
from siftstream.sms.engine.families import BITS, FAMILIES, FIRST_SLOTS, SLOTS, Family, slot_of
from siftstream.sms.engine.lexicon import MAX_MEANING_WORDS, MAX_ROOTS, SENSES, Lookup, expect
from siftstream.sms.engine.links import link_features
from siftstream.sms.engine.meaning import CONCEPT, IDENTITY, ROOT, disambiguate, normalise
from siftstream.sms.engine.meta import meta_features
from siftstream.sms.engine.tokens import HASH, SHAPE, ends_chunk, tokenise

LONGEST_GRAM = 4
_GRAM_MULTIPLIER = 0x9E3779B1


class Workspace(NamedTuple):
    """Room for one message at a time. After `analyse`, it holds the result of each step."""

    text: Cells
    grams: Cells
    tokens: Ints
    terms: Ints
    present: NDArray[np.uint8]  # by root; all 0 between messages
    found: Cells  # each family's slots in the order of the text, repeats and all
    spans: Ints  # by family: where its slots start and end in `found`
    seen: Ints  # a bit for each slot; all 0 between messages
    slots: Cells  # the distinct slots
    sizes: Ints  # how many characters, tokens and terms


def workspace(characters: int) -> Workspace:
    length = characters + 2
    terms = length * MAX_MEANING_WORDS
    found = length * (LONGEST_GRAM + 3) + terms * (4 + SENSES) + 128
    return Workspace(
        text=np.empty(length, np.int32),
        grams=np.empty((2, length), np.int32),
        tokens=np.empty((length, tokens.COLUMNS), np.int64),
        terms=np.empty((terms, meaning.COLUMNS), np.int64),
        present=np.zeros(MAX_ROOTS, np.uint8),
        found=np.empty(found, np.int32),
        spans=np.zeros((FAMILIES, 2), np.int64),
        seen=np.zeros(SLOTS // 64, np.int64),
        slots=np.empty(min(found, SLOTS) + 64, np.int32),
        sizes=np.zeros(3, np.int64),
    )


@subroutine
def analyse(codes: Cells, alphabet: Cells, lexicon: Lookup, work: Workspace) -> int:
    """Gives the number of distinct slots, which stay marked in `seen`."""
    length, disguised = clean(codes, alphabet, lexicon.buckets, work.text)
    text = work.text[:length]
    words = work.tokens[: tokenise(text, work.tokens)]
    # Other work is put between asking for the lexicon's entries and using them, to hide the wait.
    for token in range(len(words)):
        expect(lexicon.buckets, words[token, HASH])
    links, contact = link_features(text, words, work.found)
    measures, contact = meta_features(text, words, contact, disguised, work.found[links:])
    _claim(work, Family.LINKS.value, 0, links)
    _claim(work, Family.META.value, links, measures)
    terms = work.terms[: normalise(text, words, lexicon, work.terms)]
    used = _character_features(text, work, links + measures)
    used = _token_features(text, words, work, used)
    disambiguate(terms, lexicon, work.present)
    used = _term_features(terms, lexicon, contact, work, used)
    work.sizes[0], work.sizes[1], work.sizes[2] = length, len(words), len(terms)
    return _keep_distinct(work.found[:used], work.seen, work.slots)


@kernel(inline="always")
def _claim(work: Workspace, family: int, start: int, count: int) -> Cells:
    work.spans[family, 0], work.spans[family, 1] = start, start + count
    return work.found[start : start + count]


@subroutine
def _character_features(text: Cells, work: Workspace, used: int) -> int:
    """Runs of 1 to 4 characters, with every digit as 0."""
    characters, hashes = work.grams[0], work.grams[1]
    for place in range(len(text)):
        characters[place] = ord("0") if text[place] & DIGIT else text[place] & CODE
        hashes[place] = 0
    for family in range(LONGEST_GRAM):
        slots = _claim(work, family, used, max(len(text) - family, 0))
        latest = characters[family:]
        first, shift = np.uint32(FIRST_SLOTS[family]), np.uint32(32 - BITS[family])
        for place in range(len(slots)):
            hashed = np.uint32((hashes[place] + latest[place]) * _GRAM_MULTIPLIER)
            hashes[place] = hashed ^ hashed >> np.uint32(15)
            slots[place] = first + (hashed >> shift)
        used += len(slots)
    return used


@subroutine
def _token_features(text: Cells, words: Ints, work: Workspace, used: int) -> int:
    count = len(words)
    written = _claim(work, Family.WORDS.value, used, count)
    shapes = _claim(work, Family.SHAPES.value, used + count, count)
    shape_pairs = _claim(work, Family.SHAPE_PAIRS.value, used + 2 * count, count)
    previous = 1
    for token in range(count):
        written[token] = slot_of(Family.WORDS.value, words[token, HASH])
        shape, whole = words[token, SHAPE], ends_chunk(text, words, token)
        shapes[token] = whole * slot_of(Family.SHAPES.value, shape)
        shape_pairs[token] = whole * slot_of(Family.SHAPE_PAIRS.value, mix(previous >> 1, shape))
        previous = shape if whole else previous
    return used + 3 * count


@subroutine
def _term_features(terms: Ints, lexicon: Lookup, contact: int, work: Workspace, used: int) -> int:
    count = len(terms)
    roots = _claim(work, Family.ROOTS.value, used, count)
    pairs = _claim(work, Family.PAIRS.value, used + count, count)
    with_contact = _claim(work, Family.CONTACT.value, used + 2 * count, count)
    senses = _claim(work, Family.SENSES.value, used + 3 * count, count)
    concepts = _claim(work, Family.CONCEPTS.value, used + 4 * count, SENSES * count)
    previous = 1
    for term in range(count):
        identity = terms[term, IDENTITY]
        roots[term] = slot_of(Family.ROOTS.value, identity)
        pairs[term] = slot_of(Family.PAIRS.value, mix(previous >> 1, identity))
        with_contact[term] = slot_of(Family.CONTACT.value, mix(identity, contact))
        senses[term] = _concept_slot(Family.SENSES.value, terms[term, CONCEPT])
        for sense in range(SENSES):
            concept = lexicon.senses[np.uint16(terms[term, ROOT]), sense, 0]
            concepts[SENSES * term + sense] = _concept_slot(Family.CONCEPTS.value, concept)
        previous = identity
    return used + (4 + SENSES) * count


@subroutine
def _concept_slot(family: int, concept: int) -> int:
    return int(FIRST_SLOTS[family] + concept) * (concept != 0)


@subroutine
def _keep_distinct(found: Cells, seen: Ints, slots: Cells) -> int:
    count = 0
    seen[0] = 1
    for place in range(len(found)):
        slot = np.uint32(found[place])
        word, bit = slot >> 6, slot & 63
        slots[np.uint64(count)] = slot
        count += ~seen[word] >> bit & 1
        seen[word] |= 1 << bit
    return count
