"""Genuine messages hold live one-time codes, so what is shown of them has no digits."""

import re

_WORD = re.compile(r"[A-Za-z\d]+")
_DIGIT = re.compile(r"\d")
_MASK = "•"


def masked(text: str) -> str:
    """Every word with a digit in it is hidden whole, since a code may have letters too."""
    return _WORD.sub(lambda w: _MASK * len(w[0]) if _DIGIT.search(w[0]) else w[0], text)


def stand_in(text: str) -> str:
    """A text that scores much the same, and whose evidence can give no code away."""

    def replace(word: re.Match[str]) -> str:
        if not _DIGIT.search(word[0]):
            return word[0]
        return "".join("2" if c.isdecimal() else "X" if c.isupper() else "x" for c in word[0])

    return _WORD.sub(replace, text)


def hidden(text: str) -> str:
    return _MASK * len(text)
