"""Rebuilds the character table in the package, from this Python's Unicode data."""

import lzma
import unicodedata

import numpy as np
from anyascii import anyascii
from numpy.typing import NDArray

from siftstream.sms.engine.alphabet import (
    DIGIT,
    FOREIGN,
    INVISIBLE,
    LEET,
    LEET_LETTERS,
    LETTER,
    LOOKALIKE_SHIFT,
    MARK,
    SIZE,
    SPACE,
    SYMBOL,
    TABLE,
    UPPER,
    difference,
)

_LOOKALIKES = {
    "a": "аАαΑᎪ", "b": "ВΒЬᏴ", "c": "сСϲϹᏟ", "d": "ԁᎠ", "e": "еЕΕεᎬ", "g": "ԌᏀ", "h": "һНΗհᎻ",
    "i": "іІιΙӀ", "j": "јЈϳ", "k": "КκΚᏦ", "l": "ӏᏞ", "m": "МΜᎷ", "n": "Νոη", "o": "оОοΟօσ",
    "p": "рРρΡᏢ", "q": "ԛԚ", "s": "ѕЅᏚ", "t": "ТΤτᎢ", "u": "υս", "v": "νѵѴ", "w": "ԝԜωѡ",
    "x": "хХχΧ", "y": "уУΥγүҮ", "z": "ΖᏃ",
}  # fmt: skip
_LATIN_OF = {other: latin for latin, others in _LOOKALIKES.items() for other in others}
_BLANK_LETTERS = "\u115f\u1160\u3164\uffa0\u2800"
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA")
_INVISIBLE_MARKS = ("COMBINING", "VARIATION", "MONGOLIAN FREE")


def build_alphabet() -> NDArray[np.int32]:
    return np.array([_cell(chr(code)) for code in range(SIZE)], np.int32)


def _cell(character: str) -> int:
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    if character.isspace() or character in _BLANK_LETTERS:
        return SPACE
    if category in ("Cf", "Cc", "Me") or name.startswith(_INVISIBLE_MARKS):
        return INVISIBLE
    if category in ("Cs", "Co"):
        return SYMBOL | ord("\ufffd")
    plain = _plain(character, name)
    small = plain.lower()[0]
    cell = ord(small) | UPPER * plain.isupper() | LEET * (small in LEET_LETTERS)
    if small.isdecimal():
        return cell | DIGIT
    if (small.isalpha() or category[0] == "M") and not name.startswith(_UNSPACED_SCRIPTS):
        lookalike = ord(_LATIN_OF.get(character) or _LATIN_OF.get(plain, "\0"))
        return cell | LETTER | FOREIGN * (not small.isascii()) | lookalike << LOOKALIKE_SHIFT
    return cell | (MARK if category[0] == "P" or (small.isascii() and small != "$") else SYMBOL)


def _plain(character: str, name: str) -> str:
    """Without accent or styling: é, ｅ, 𝐞, ⓔ and ᴇ are all e."""
    if character.isdecimal():
        return str(unicodedata.decimal(character))
    if any(word in name for word in ("LATIN", "QUOTATION", "DASH", "HYPHEN", "FULL STOP")):
        spelt = anyascii(character).strip("()[]")
        if spelt and (len(spelt) == 1 or character.isalpha()):
            return spelt[0]
    composed = unicodedata.normalize("NFKC", character)
    return composed if len(composed) == 1 else character


if __name__ == "__main__":
    TABLE.write_bytes(lzma.compress(difference(build_alphabet()).astype("<i4").tobytes()))
