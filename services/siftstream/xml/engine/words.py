"""The words in which two long texts differ."""

import re
from itertools import count

import numpy as np

from siftstream.xml.engine.primitives import NONE
from siftstream.xml.engine.sequences import pair_common_subsequence

# Scripts that are written without blanks are compared character by character.
_UNSPACED = "\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]\s*|[^\s{_UNSPACED}]+\s*|\s+")
_CONTEXT_WORDS = 4


def changed_words(old: str, new: str) -> list[dict[str, str]]:
    """Each run of words that changed, with a few words `before` and `after` it in the new text."""
    olds, news = _WORD.findall(old), _WORD.findall(new)
    words, numbers = map(str.rstrip, olds + news), dict[str, int]()
    symbols = np.fromiter(map(numbers.setdefault, words, count()), np.int64)
    mates = np.full(len(symbols), NONE)
    pair_common_subsequence(symbols, len(olds), mates)
    kept = np.flatnonzero(mates[: len(olds)] != NONE)
    pairs = zip(kept.tolist(), (mates[kept] - len(olds)).tolist(), strict=True)
    runs, start, new_start = [], 0, 0
    for end, new_end in (*pairs, (len(olds), len(news))):
        if end > start or new_end > new_start:
            parts = {
                "before": news[max(0, new_start - _CONTEXT_WORDS) : new_start],
                "old": olds[start:end],
                "new": news[new_start:new_end],
                "after": news[new_end : new_end + _CONTEXT_WORDS],
            }
            runs.append({name: "".join(run).strip() for name, run in parts.items()})
        start, new_start = end + 1, new_end + 1
    return runs
