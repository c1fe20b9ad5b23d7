"""Finds a collection's language, and turns a spelling into the term that it counts as."""

import functools
import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import Stemmer

from siftstream.docs.engine.stop_words import codes_with_stop_words, stop_words
from siftstream.errors import UserError

_STEMMED = {
    "ar": "arabic", "ca": "catalan", "cs": "czech", "da": "danish", "de": "german", "el": "greek",
    "en": "english", "eo": "esperanto", "es": "spanish", "et": "estonian", "eu": "basque",
    "fa": "persian", "fi": "finnish", "fr": "french", "ga": "irish", "hi": "hindi",
    "hu": "hungarian", "hy": "armenian", "id": "indonesian", "it": "italian", "lt": "lithuanian",
    "ne": "nepali", "nl": "dutch", "no": "norwegian", "pl": "polish", "pt": "portuguese",
    "ro": "romanian", "ru": "russian", "sr": "serbian", "st": "sesotho", "sv": "swedish",
    "ta": "tamil", "tr": "turkish", "yi": "yiddish",
}  # fmt: skip
NO_LANGUAGE = "none"
# Running text is a quarter or more stop words, and titles a tenth; chance matches give less.
_LEAST_STOP_SHARE = 0.04
# With fewer different ones than this, only English is considered.
_LEAST_STOP_WORDS, _LEAST_STOP_WORDS_OF_ANOTHER = 3, 12
_MAY_HAVE_INDONESIAN_AFFIX = re.compile(
    "^(?:di|ke|se|me|be|pe|te|ku|kau)|(?:i|an|ku|mu|nya|[lkt]ah|pun|is|isme)$"
)
_UNSEEN_CHARACTERS = dict.fromkeys([0xAD, 0x200D, 0x307])


def fold(spelling: str) -> str:
    if spelling.isascii():
        return spelling.lower()
    # Lower case leaves a loose dot behind a Turkish capital İ.
    return unicodedata.normalize("NFKC", spelling).lower().translate(_UNSEEN_CHARACTERS)


@dataclass(frozen=True)
class Language:
    """ISO 639-1 codes: the one whose stemmer is used, then others whose stop words go too."""

    codes: tuple[str, ...]

    @classmethod
    def named(cls, name: str) -> "Language":
        known = {code: code for code in (*codes_with_stop_words(), NO_LANGUAGE)}
        known |= {full: code for code, full in _STEMMED.items()}
        if (code := known.get(name.strip().lower())) is None:
            choices = ", ".join(codes_with_stop_words())
            raise UserError(f"unknown language {name!r}; choose auto, none or one of {choices}")
        return cls((code,))

    @classmethod
    def detect(cls, counts: Mapping[str, int], total: int) -> "Language":
        """Choose the stop lists that explain most of these folded words, of `total` in all."""
        codes: list[str] = []
        left, least = dict(counts), _LEAST_STOP_SHARE * total
        while True:
            # Some lists of the other languages hold many content words.
            candidates = _STEMMED if codes else codes_with_stop_words()
            hits = {code: left.keys() & stop_words(code) for code in candidates}
            needed = _LEAST_STOP_WORDS_OF_ANOTHER if codes else _LEAST_STOP_WORDS
            # Square roots favour many matches over one frequent word that lists share by chance.
            scores = {
                code: math.fsum(math.sqrt(left[word]) * min(len(word), 2) for word in words)
                for code, words in hits.items()
                if len(words) >= needed or code == "en"
            }
            best = max(scores, key=lambda code: (scores[code], code == "en", code in _STEMMED))
            too_few = codes and len(hits[best]) < needed
            # Tamil, for one, has few stop words; but another script cannot match by chance.
            by_chance = codes or all(map(str.isascii, hits[best]))
            explained = sum(left.pop(word) for word in hits[best])
            if too_few or (by_chance and explained <= least):
                return cls(tuple(codes or [NO_LANGUAGE]))
            codes.append(best)

    @property
    def code(self) -> str:
        return self.codes[0]

    def terms(self, spellings: list[str]) -> list[str]:
        """Each word's stem; empty for a stop word, a number or a lone Latin letter.

        >>> Language.named("id").terms(["Pembelajaran", "yang", "menyenangkan"])
        ['ajar', '', 'senang']
        """
        return list(map(_term_function(self.codes), spellings))

    def was_stemmed(self, spelling: str) -> bool:
        """Whether stemming succeeded, as the paper's lower cut-off needs to know.

        Nazief-Adriani succeeds when it ends on a root in its dictionary. Snowball has none, so
        there any word of letters alone counts as a success.
        """
        if self.code == "id":
            return bool(_nazief_adriani().dictionary.contains(_indonesian_root(fold(spelling))))
        return spelling.isalpha()


@functools.lru_cache(maxsize=8)
def _term_function(codes: tuple[str, ...]) -> Callable[[str], str]:
    dropped = frozenset[str]().union(*map(stop_words, codes))
    stem = _stemmer(codes[0])

    @functools.lru_cache(maxsize=2**18)
    def term(spelling: str) -> str:
        word = fold(spelling)
        if word in dropped or word.isdigit() or (len(word) < 2 and word.isascii()):
            return ""
        return stem(word) or word

    return term


def _stemmer(code: str) -> Callable[[str], str]:
    # Malay has the same affixes, and is easily taken for Indonesian.
    if code in ("id", "ms"):
        return _indonesian_root
    if _STEMMED.get(code) not in Stemmer.algorithms():
        return str
    # A Snowball stemmer keeps the GIL through each call, so threads may share it.
    stem: Callable[[str], str] = Stemmer.Stemmer(_STEMMED[code], 0).stemWord
    return stem


@functools.lru_cache(maxsize=2**16)
def _indonesian_root(word: str) -> str:
    # Trying every rule on a name takes a hundred times as long as seeing that none can apply.
    if not _MAY_HAVE_INDONESIAN_AFFIX.search(word):
        return word
    return str(_nazief_adriani().stem_singular_word(word))


@functools.cache
def _nazief_adriani() -> Any:
    from Sastrawi.Stemmer.StemmerFactory import StemmerFactory

    return StemmerFactory().create_stemmer().delegatedStemmer
