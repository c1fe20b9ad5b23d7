"""A text as the policy reads it: plain, and as hashed words without the links and numbers."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np

from siftstream.kernels.text import Cells, Ints, code_points, lean_kernel, mix, subroutine

_READ_CHARACTERS = 1000
_UNSEEN = re.compile(r"[\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff\ud800-\udfff]")
# Beyond it lie only rare ideographs and tags, which count as spaces.
_LAST_CHARACTER = 0x1FFFF
_KIND_BITS = 8
_LETTER, _WHOLE_WORD, _GRAPHIC, _DIGIT, _DOT, _IN_NAME, _LATIN, _STYLED = (
    1 << bit for bit in range(_KIND_BITS)
)
# In scripts without spaces, each character counts as a word.
_UNSPACED = r"[\u0e00-\u0e7f\u3040-\u9fff]"
_KINDS = {
    _LETTER: rf"[^\W\d_]|{_UNSPACED}",
    _WHOLE_WORD: _UNSPACED,
    _GRAPHIC: "[!-~]",
    _DIGIT: "[0-9]",
    _DOT: r"\.",
    _IN_NAME: r"(?a:\w)",
    _LATIN: "[A-Za-z]",
    # Korean jamo join into syllables, and the two capitals have no one small letter.
    _STYLED: rf"{_UNSEEN.pattern}|[\u1160-\u11ff\u0130\u03a3]",
}


def plain(text: str) -> str:
    return unicodedata.normalize("NFKC", _UNSEEN.sub("", text))


def hashed_words(texts: Sequence[str]) -> tuple[Ints, Ints]:
    """All the words, and for each text a row with the start and the end of its own."""
    words, spans, kinds = _read(texts)
    if styled := np.flatnonzero(kinds & _STYLED).tolist():
        again, their_spans, _ = _read([plain(texts[n][:_READ_CHARACTERS]).lower() for n in styled])
        spans[styled] = their_spans + len(words)
        words = np.concatenate([words, again])
    return words, spans


def word_sets(texts: Sequence[str]) -> list[Ints]:
    words, spans = hashed_words(texts)
    return [np.unique(words[start:end]) for start, end in spans.tolist()]


def _read(texts: Sequence[str]) -> tuple[Ints, Ints, Ints]:
    codes, bounds = code_points(texts)
    words, spans = np.empty(len(codes) + 1, np.int64), np.empty((len(texts), 2), np.int64)
    kinds = np.empty(len(texts), np.int64)
    return words[: _hash_words(codes, bounds, _characters(), words, spans, kinds)], spans, kinds


@cache
def _characters() -> Cells:
    """For each character, its small letter above the bits of its kinds."""
    every = "".join(map(chr, range(_LAST_CHARACTER + 1)))
    table = code_points([each.lower()[0] for each in every])[0] << _KIND_BITS
    for kind, pattern in _KINDS.items():
        for run in re.finditer(f"(?:{pattern})+", every):
            table[run.start() : run.end()] |= kind
    changed = [not unicodedata.is_normalized("NFKC", each) for each in every]
    marks = [unicodedata.category(each)[0] == "M" for each in every]
    table[np.logical_or(changed, marks)] |= _STYLED
    return table


@lean_kernel
def _hash_words(
    codes: Cells, bounds: Ints, characters: Cells, words: Ints, spans: Ints, kinds: Ints
) -> int:
    """A run of graphic ASCII is taken back once it shows a digit or a domain's ending."""
    count = 0
    for text in range(len(spans)):
        own = codes[bounds[text] : bounds[text + 1]][:_READ_CHARACTERS]
        spans[text, 0] = count_before_run = count
        word = word_before_run = previous = seen = 0
        wanted = _LETTER
        for place in range(len(own)):
            character = _look_up(characters, own[place])
            if character & (_DIGIT | _DOT) and (
                character & _DIGIT or (previous & _IN_NAME and _is_ending(characters, own, place))
            ):
                count, word, wanted = count_before_run, word_before_run, 0
            in_run = character & _GRAPHIC
            wanted = wanted if in_run else _LETTER
            is_letter = (character & wanted) != 0
            goes_on = is_letter & ((character | previous) & _WHOLE_WORD == 0)
            # Arithmetic in place of branches, since the ends of words cannot be predicted.
            words[count] = word
            count += (word != 0) & (not goes_on)
            word = mix(word & -int(goes_on), character >> _KIND_BITS) & -int(is_letter)
            count_before_run = count_before_run if in_run else count
            word_before_run = word_before_run if in_run else word
            previous, seen = character, seen | character
        words[count] = word
        count += word != 0
        spans[text, 1], kinds[text] = count, seen
    return count


@subroutine
def _look_up(characters: Cells, code: int) -> int:
    return int(characters[np.uint32(min(code, _LAST_CHARACTER))])


@subroutine
def _is_ending(characters: Cells, codes: Cells, dot: int) -> bool:
    if dot + 2 >= len(codes):
        return False
    both = _look_up(characters, codes[dot + 1]) & _look_up(characters, codes[dot + 2])
    return both & _LATIN != 0
