"""One message through every step, to its features. Training and scoring both use this."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from siftstream.kernels import kernel
from siftstream.sms.engine import meaning, tokens
from siftstream.sms.engine.alphabet import CODE, DIGIT
from siftstream.sms.engine.cleaning import clean
from siftstream.sms.engine.compiled import Cells, Ints, inlined, mix, subroutine
from siftstream.sms.engine.families import BITS, FAMILIES, FIRST_SLOTS, SLOTS, Family, slot_of
from siftstream.sms.engine.lexicon import (
    MAX_MEANING_WORDS,
    MAX_ROOTS,
    SENSES,
    Lookup,
    prefetch_bucket,
)
from siftstream.sms.engine.links import link_features
from siftstream.sms.engine.meaning import CONCEPT, IDENTITY, ROOT, disambiguate, normalise
from siftstream.sms.engine.meta import meta_features
from siftstream.sms.engine.network import NODES
from siftstream.sms.engine.tokens import CHUNK, HASH, SHAPE, ends_chunk, tokenise
from siftstream.verdicts.indicators import characters as finder_characters

_GRAM_MULTIPLIER = 0x9E3779B1


class Workspace(NamedTuple):
    """Room for one message at a time. After `analyse`, it holds the result of each step."""

    text: Cells
    tokens: Ints
    terms: Ints
    present: NDArray[np.uint8]  # by root; all 0 between messages
    found: Cells  # each family's slots in the order of the text, repeats and all
    spans: Ints  # by family: where its slots start and end in `found`
    seen: NDArray[np.uint8]  # by slot: the stamp of the last message that had it; at 0, the latest
    weights: Cells  # for each of `found` and `entries`: its weight, above a byte from `seen`
    entries: Cells  # by node of the network: the slot that applies
    sizes: Ints  # how many characters, tokens and terms
    folded: Cells  # the text as the finder of links reads it
    origins: Cells
    starts: Cells  # where phrases may start


def workspace(characters: int) -> Workspace:
    length = characters + 2
    terms = length * MAX_MEANING_WORDS
    found = length * (5) + terms * (4 + SENSES) + 128
    return Workspace(
        text=np.empty(length, np.int32),
        tokens=np.empty((length, tokens.COLUMNS), np.int64),
        terms=np.empty((terms, meaning.COLUMNS), np.int64),
        present=np.zeros(MAX_ROOTS, np.uint8),
        found=np.empty(found, np.int32),
        spans=np.zeros((FAMILIES, 2), np.int64),
        seen=np.zeros(SLOTS, np.uint8),
        weights=np.empty(found + NODES, np.int32),
        entries=np.empty(NODES, np.int32),
        sizes=np.zeros(3, np.int64),
        folded=np.empty(characters + 2 * finder_characters.MARGIN, np.int32),
        origins=np.empty(characters + 2 * finder_characters.MARGIN, np.int32),
        starts=np.empty(length, np.int32),
    )


@inlined
def analyse(codes: Cells, alphabet: Cells, lexicon: Lookup, work: Workspace) -> int:
    """Gives the number of slots found, repeats and all."""
    length, disguised = clean(codes, alphabet, lexicon.buckets, work.text)
    text = work.text[:length]
    words = work.tokens[: tokenise(text, work.tokens)]
    # Other work is put between asking for the lexicon's entries and using them, to hide the wait.
    for token in range(len(words)):
        prefetch_bucket(lexicon.buckets, words[token, HASH])
        prefetch_bucket(lexicon.buckets, words[token, CHUNK])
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
    return used


@kernel(inline="always")
def _claim(work: Workspace, family: int, start: int, count: int) -> Cells:
    work.spans[family, 0], work.spans[family, 1] = start, start + count
    return work.found[start : start + count]


@inlined
def _character_features(text: Cells, work: Workspace, used: int) -> int:
    """Runs of two and of three characters. Single ones and longer runs added only time."""
    twos = _claim(work, Family.CHARS2.value, used, len(text) - 1)
    threes = _claim(work, Family.CHARS3.value, used + len(twos), max(len(text) - 2, 0))
    second, third = text[1:], text[2:]
    for place in range(len(twos)):
        twos[place] = _extend(_extend(0, text[place]), second[place])
    for place in range(len(threes)):
        threes[place] = _gram_slot(Family.CHARS3.value, _extend(twos[place], third[place]))
    for place in range(len(twos)):
        twos[place] = _gram_slot(Family.CHARS2.value, twos[place])
    return used + len(twos) + len(threes)


@subroutine
def _extend(hashed: int, cell: int) -> int:
    """A 32-bit hash, which compiles to vector instructions. Every digit counts as 0."""
    character = ord("0") if cell & DIGIT else cell & CODE
    state = np.uint32((hashed ^ np.uint32(hashed) >> 15) + character)
    return int(np.uint32(state * np.uint32(_GRAM_MULTIPLIER)))


@subroutine
def _gram_slot(family: int, hashed: int) -> int:
    return int(FIRST_SLOTS[family] + (np.uint32(hashed) >> (32 - BITS[family])))


@inlined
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


@inlined
def _term_features(terms: Ints, lexicon: Lookup, contact: int, work: Workspace, used: int) -> int:
    count = len(terms)
    roots = _claim(work, Family.ROOTS.value, used, count)
    pairs = _claim(work, Family.PAIRS.value, used + count, count)
    with_contact = _claim(work, Family.CONTACT.value, used + 2 * count, count)
    senses = _claim(work, Family.SENSES.value, used + 3 * count, count)
    concepts, kept, previous = work.found[used + 4 * count :], 0, 1
    for term in range(count):
        identity = terms[term, IDENTITY]
        roots[term] = slot_of(Family.ROOTS.value, identity)
        pairs[term] = slot_of(Family.PAIRS.value, mix(previous >> 1, identity))
        with_contact[term] = slot_of(Family.CONTACT.value, mix(identity, contact))
        senses[term] = _concept_slot(Family.SENSES.value, terms[term, CONCEPT])
        for sense in range(SENSES):
            concept = lexicon.senses[np.uint16(terms[term, ROOT]), sense, 0]
            concepts[np.uint64(kept)] = _concept_slot(Family.CONCEPTS.value, concept)
            kept += concept != 0
        previous = identity
    _claim(work, Family.CONCEPTS.value, used + 4 * count, kept)
    return used + 4 * count + kept


@subroutine
def _concept_slot(family: int, concept: int) -> int:
    return int(FIRST_SLOTS[family] + concept) * (concept != 0)
