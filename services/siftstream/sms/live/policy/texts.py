"""Finds the texts that fit a pattern or a campaign's template."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from itertools import compress

from pydantic_core import SchemaError, SchemaValidator, core_schema

from siftstream.sms.live.messages import Messages

Matches = Iterator[tuple[int, str]]

# The Dice coefficient of two sets of words from which they are one template.
_ALIKE = 0.7
_TELLING = 3
# A sieve of more words costs more than it saves.
_SIEVE_WORDS = 300
_READ_CHARACTERS = 1000
_ESCAPE = re.compile(r"(\\b\{[a-z-]+\}|\\[bB<>])|\\.", re.DOTALL)
_UNSEEN = re.compile(r"[\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff\ud800-\udfff]")
_VARIABLE = re.compile(r"(?<![!-~])(?=[!-~]*?(?:\w\.[a-z]{2}|\d))[!-~]++", re.ASCII)
# In scripts without spaces, each character counts as a word.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]|[^\W\d_\u0e00-\u0e7f\u3040-\u9fff]+")


@lru_cache(maxsize=4096)
def compiled(pattern: str) -> Callable[[str], bool]:
    """Rust's `regex`, as pydantic has it: linear in time, and it keeps the interpreter's lock,
    which RE2's binding would hand over for every message. Raises `SchemaError`."""
    schema = core_schema.str_schema(pattern=f"(?i){pattern}", regex_engine="rust-regex")
    return SchemaValidator(schema).isinstance_python


def words_of(text: str) -> frozenset[str]:
    """Without the links and numbers, which change from one message to the next."""
    return frozenset(_WORD.findall(_VARIABLE.sub(" ", _plain(text[:_READ_CHARACTERS]).lower())))


class Patterns:
    def __init__(self, patterns: Collection[str], region: str | None) -> None:
        self._groups = _groups(list(patterns))

    def __call__(self, messages: Messages) -> Matches:
        texts = _plain_texts(messages)
        for any_of, patterns in self._groups:
            places = list(compress(range(len(texts)), map(any_of, texts)))
            for pattern in patterns if places else ():
                fits = compiled(pattern)
                yield from ((place, pattern) for place in places if fits(texts[place]))


class Templates:
    def __init__(self, samples: Collection[str], region: str | None) -> None:
        self._by_word: dict[str, list[tuple[str, frozenset[str]]]] = defaultdict(list)
        for sample in samples:
            words = words_of(sample)
            # A text that is alike lacks too few words to miss more than the spared of these.
            spared = int(len(words) * (1 - _ALIKE / (2 - _ALIKE)))
            telling = sorted(words, key=lambda word: (-len(word), word))[: spared + _TELLING]
            for word in telling:
                self._by_word[word].append((sample, words))
        # One sieve for all: with one for each, the states of the engine's automaton multiply.
        sieve = f"(?s:(?:{'|'.join(self._by_word)}).*){{{_TELLING}}}"
        self._may_fit = _groups([sieve])[0][0] if len(self._by_word) <= _SIEVE_WORDS else bool

    def __call__(self, messages: Messages) -> Matches:
        texts = _plain_texts(messages)
        for place in compress(range(len(texts)), map(self._may_fit, texts)):
            own = words_of(texts[place])
            near = {each for word in own & self._by_word.keys() for each in self._by_word[word]}
            for sample, words in near:
                if 2 * len(own & words) >= _ALIKE * (len(own) + len(words)):
                    yield place, sample


def _groups(patterns: Sequence[str]) -> list[tuple[Callable[[str], bool], Sequence[str]]]:
    """As few alternations as the engine's limit of size allows, to sift texts with."""
    # Word boundaries make the engine a hundred times slower on any text beyond ASCII.
    loose = (_ESCAPE.sub(lambda found: "(?:)" if found[1] else found[0], p) for p in patterns)
    try:
        return [(compiled.__wrapped__("|".join(f"(?:{each})" for each in loose)), patterns)]
    except SchemaError:
        if len(patterns) == 1:
            return [(bool, patterns)]
        half = len(patterns) // 2
        return _groups(patterns[:half]) + _groups(patterns[half:])


def _plain_texts(messages: Messages) -> list[str]:
    return [text if text.isascii() else _plain(text) for text in messages.texts]


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", _UNSEEN.sub("", text))
