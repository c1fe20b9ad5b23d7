"""Finds the texts that share most of their words with a campaign's template."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from siftstream.kernels.text import Ints, bounds_of, lean_kernel, subroutine, top_bits
from siftstream.sms.live.messages import Messages
from siftstream.sms.live.policy.patterns import Matches
from siftstream.sms.live.policy.words import hashed_words, word_sets

# The Dice coefficient of two sets of words from which they are one template, in percent.
_ALIKE = 70
# A text is compared with a template once it has shown so many of its rarest words.
_TELLING = 3
_BUCKET_BITS = 16
# Room for twice the words that are read of a text.
_SET_BITS = 11
# Most texts fit a smaller set, which is quicker to clear.
_SMALL_SET = 128


class _Index(NamedTuple):
    words: Ints
    word_bounds: Ints
    # Each template's rarest words and the template's number, by the words' top bits.
    rare: Ints
    owners: Ints
    bucket_bounds: Ints


class Templates:
    def __init__(self, samples: Collection[str], region: str | None) -> None:
        self._samples = list(samples)
        self._index = _index_of(word_sets(self._samples))

    def __call__(self, messages: Messages) -> Matches:
        words, spans = hashed_words(messages.texts)
        room, count = -1, len(messages)
        # Only texts that fit several templates can need a second round.
        while count > room:
            room, found = count, np.empty((count, 2), np.int64)
            tallies, slots = np.zeros(len(self._samples), np.int64), np.empty(1 << _SET_BITS, int)
            count = _match(words, spans, self._index, tallies, slots, found)
        return ((place, self._samples[number]) for place, number in found[:count].tolist())


def compile_templates() -> None:
    """Else the first entry would wait for the kernels."""
    Templates(["Hi"], None)(Messages.of_texts(["Hi"]))


def _index_of(sets: list[Ints]) -> _Index:
    sizes = np.array([len(each) for each in sets])
    words, bounds = np.concatenate(sets), bounds_of(sizes)
    owners = np.repeat(np.arange(len(sets)), sizes)
    _, distinct, counts = np.unique(words, return_inverse=True, return_counts=True)
    rarest_first = np.lexsort((counts[distinct], owners))
    # A text that is alike lacks at most so many of a template's words.
    spared = sizes * (200 - 2 * _ALIKE) // (200 - _ALIKE)
    rare = rarest_first[np.arange(len(words)) - bounds[owners] < spared[owners] + _TELLING]
    buckets = (words[rare] >> (64 - _BUCKET_BITS)) % (1 << _BUCKET_BITS)
    rare = rare[np.argsort(buckets)]
    bucket_bounds = bounds_of(np.bincount(buckets, minlength=1 << _BUCKET_BITS))
    return _Index(words, bounds, words[rare], owners[rare], bucket_bounds)


@lean_kernel
def _match(words: Ints, spans: Ints, index: _Index, tallies: Ints, slots: Ints, found: Ints) -> int:
    """Counts all pairs of a text and its template, and writes those that `found` has room for."""
    count = 0
    for text in range(len(spans)):
        own, distinct = words[spans[text, 0] : spans[text, 1]], 0
        # Each text's tallies start above the last one's, so they need no clearing.
        zero = text << 32
        own_set = slots[:0]
        for word in own:
            bucket = top_bits(word, _BUCKET_BITS)
            for entry in range(index.bucket_bounds[bucket], index.bucket_bounds[bucket + 1]):
                if index.rare[entry] != word:
                    continue
                template = index.owners[entry]
                tallies[template] = max(tallies[template], zero) + 1
                if tallies[template] != zero + _TELLING:
                    continue
                if not distinct:
                    own_set = slots[: _SMALL_SET if 2 * len(own) <= _SMALL_SET else len(slots)]
                    distinct = _fill(own_set, own)
                start, end = index.word_bounds[template], index.word_bounds[template + 1]
                if _is_alike(own_set, distinct, index.words[start:end]):
                    if count < len(found):
                        found[count, 0], found[count, 1] = text, template
                    count += 1
    return count


@subroutine
def _fill(slots: Ints, words: Ints) -> int:
    """Makes a hash set of the words, and gives its size."""
    slots[:] = 0
    size = 0
    for word in words:
        slot = _slot_of(slots, word)
        size += slots[slot] == 0
        slots[slot] = word
    return size


@subroutine
def _is_alike(slots: Ints, size: int, words: Ints) -> bool:
    needed = (_ALIKE * (size + len(words)) + 199) // 200
    if size < needed:
        return False
    spare = len(words) - needed
    for word in words:
        spare -= slots[_slot_of(slots, word)] == 0
        if spare < 0:
            return False
    return True


@subroutine
def _slot_of(slots: Ints, word: int) -> int:
    slot = top_bits(word, _SET_BITS) & (len(slots) - 1)
    while slots[slot] != 0 and slots[slot] != word:
        slot = (slot + 1) & (len(slots) - 1)
    return slot
