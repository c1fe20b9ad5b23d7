"""Splits UTF-8 texts into words, and numbers the distinct spellings."""

import functools
import secrets
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from siftstream.docs.engine.arrays import Array
from siftstream.kernels import kernel

_GAP, _LETTER, _UNSPACED = 0, 1, 2
# Scripts that put no space between words: Thai and Lao, Myanmar, Khmer, Tai Tham, Balinese, kana,
# Han, Yi and Javanese. Each pair of neighbouring characters stands for a word.
_UNSPACED_RANGES = [
    (0x0E00, 0x0F00), (0x1000, 0x10A0), (0x1780, 0x1800), (0x1A20, 0x1AB0), (0x1B00, 0x1B80),
    (0x3040, 0x3100), (0x3400, 0xA4D0), (0xA980, 0xA9E0), (0xF900, 0xFB00), (0xFF66, 0xFFA0),
]  # fmt: skip
_EMOJI = slice(0x1F300, 0x1FB00)
_LONGEST_WORD_BYTES = 96
# The numbering does not depend on it, and nobody can prepare words that collide.
_SALT = np.uint64(secrets.randbits(64))


@dataclass(frozen=True)
class Words:
    """Each distinct spelling, and a row per text with an entry per word, in order."""

    spellings: list[str]
    occurrences: sparse.csr_array

    def totals(self) -> Array:
        return np.bincount(self.occurrences.indices, minlength=len(self.spellings))


def split_words(texts: Sequence[bytes]) -> Words:
    """
    >>> split_words([b"Rain, rain and more rain", "大雨警報".encode()]).spellings
    ['Rain', 'rain', 'and', 'more', '大雨', '雨警', '警報']
    """
    # The gaps end each text's last word, and keep a cut-off character inside the buffer.
    content = b" ".join([*texts, b"   "])
    ends = np.cumsum([len(text) + 1 for text in texts], dtype=np.int64)
    words = np.empty(len(content) // 2, np.int32)
    rows = np.zeros(len(texts) + 1, np.int32)
    slots, distinct = 2 ** min(20, (len(content) // 8).bit_length() + 2), -1
    while distinct < 0:
        table, spans = np.zeros((slots, 2), np.uint64), np.empty((slots // 2, 2), np.int64)
        buffer = np.frombuffer(content, np.uint8)
        distinct = _scan(buffer, ends, _kinds(), _SALT, table, words, spans, rows)
        slots *= 4
    spellings = [
        content[start:end].decode(errors="replace") for start, end in spans[:distinct].tolist()
    ]
    entries = (np.ones(rows[-1], np.float32), words[: rows[-1]], rows)
    return Words(spellings, sparse.csr_array(entries, shape=(len(texts), distinct)))


@functools.cache
def _kinds() -> Array:
    """The kind of each code point. The last entry stands for all above: nearly all are Han."""
    categories = "".join(map(unicodedata.category, map(chr, range(0x20001)))).encode()
    majors, both = np.frombuffer(categories, "S1")[::2], np.frombuffer(categories, "S2")
    # Unassigned and private code points may be a script that this Python does not know.
    is_letter = np.isin(majors, [b"L", b"M"]) | np.isin(both, [b"Nd", b"Cn", b"Co"])
    kinds = is_letter.astype(np.uint8)
    for start, end in _UNSPACED_RANGES:
        kinds[start:end] *= _UNSPACED
    kinds[_EMOJI] = kinds[-1] = _UNSPACED
    # The soft hyphen, and the joiners inside Persian and Indic words.
    kinds[[0xAD, 0x200C, 0x200D]] = _LETTER
    # Variation selectors, and two code points that XML forbids.
    kinds[0xFE00:0xFE10] = kinds[0xFFFE:0x10000] = _GAP
    return kinds


# Without reference counts, which would take most of the time.
@kernel(_nrt=False)
def _scan(
    content: Array,
    ends: Array,
    kinds: Array,
    salt: np.uint64,
    table: Array,
    words: Array,
    spans: Array,
    rows: Array,
) -> int:
    """Fill `words`, `spans` and `rows`. Returns the number of spellings, or -1 if out of room."""
    mask = np.uint64(len(table) - 1)
    place = found = distinct = 0
    for text in range(len(ends)):
        paired = False
        while place < ends[text]:
            start = place
            kind, place = _character(content, place, kinds)
            if kind == _GAP:
                paired = False
                continue
            end = place
            following, after = _character(content, end, kinds)
            if kind == _LETTER:
                while following == _LETTER:
                    place = end = after
                    following, after = _character(content, end, kinds)
                paired = False
            elif following == _UNSPACED:
                end, paired = after, True
            elif paired:
                continue
            if end - start > _LONGEST_WORD_BYTES:
                continue
            code = salt
            for byte in range(start, end):
                code = (code ^ np.uint64(content[byte])) * np.uint64(0x9E3779B97F4A7C15)
                code ^= code >> np.uint64(32)
            code |= np.uint64(1 << 63)
            slot = code & mask
            while table[slot, 0] and table[slot, 0] != code:
                slot = (slot + np.uint64(1)) & mask
            if not table[slot, 0]:
                if distinct == len(spans):
                    return -1
                table[slot, 0], table[slot, 1] = code, distinct
                spans[distinct, 0], spans[distinct, 1] = start, end
                distinct += 1
            words[found] = table[slot, 1]
            found += 1
        rows[text + 1] = found
    return distinct


@kernel(_nrt=False, forceinline=True)
def _character(content: Array, place: int, kinds: Array) -> tuple[int, int]:
    """The kind of the character at `place`, and where the next begins. Bad UTF-8 is a gap."""
    point: Any = np.int64(content[place])
    if point < 0x80:
        return kinds[point], place + 1
    size = 2 if point < 0xE0 else 3 if point < 0xF0 else 4
    point &= 0x7F >> size
    for byte in range(place + 1, place + size):
        if content[byte] & 0xC0 != 0x80:
            return kinds[0], place + 1
        point = point << 6 | content[byte] & 0x3F
    return kinds[point if point < len(kinds) else -1], place + size
