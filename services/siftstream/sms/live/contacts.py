"""What tells a message from another firm's, or from its clone, when the wording is the same."""

import re
from collections.abc import Sequence

import numpy as np

from siftstream.kernels.text import Ints
from siftstream.verdicts.indicators import find
from siftstream.verdicts.masking import announces_code

_GREETING = re.compile(r"\b(?:hi|hey|hello|dear|mr|mrs|ms)\b\.?(?:,? (?-i:[A-Z])\w*)*", re.I)
# A word that begins a later sentence has its capital for that reason.
_WORD = re.compile(r"(?<![.!?] )\b[^\W\d_]{2,}")
_SIGNATURE = re.compile(r"[\[【]([^\[\]【】]{2,30})[\]】]")
_CODE = re.compile(r"\d{3}|[A-Z]{4}")
_LETTERS_TO_FIND = 5


def contact_digests(texts: Sequence[str]) -> Ints:
    """Of each text's set of link owners, mail domains and call-back numbers; 0 if it has none."""
    found, digests = find(texts), np.zeros(len(texts), np.int64)
    order = np.lexsort((found.keys, found.messages))
    messages, keys = found.messages[order], found.keys[order]
    distinct = (np.diff(messages, prepend=-1) != 0) | (np.diff(keys, prepend=0) != 0)
    np.add.at(digests, messages[distinct], keys[distinct])
    return digests


def has_code(text: str) -> bool:
    return bool(_CODE.search(text)) and announces_code(text)


def names_in(text: str) -> str:
    """The parts of a text that may say whose it is."""
    text = _GREETING.sub(".", text)
    # A short name is found by the letters that follow it.
    ends = (
        (word.start(), max(word.end(), word.start() + _LETTERS_TO_FIND + 1))
        for word in _WORD.finditer(text)
        if not word[0].islower() and word[0].lower() != word[0]
    )
    signatures = (text[found.start() : found.end() + 3] for found in _SIGNATURE.finditer(text))
    return " ".join([*(text[start:end] for start, end in ends), *signatures])
