"""Finds the texts that fit a pattern."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from itertools import compress

from pydantic_core import SchemaError, SchemaValidator, core_schema

from siftstream.sms.live.messages import Messages
from siftstream.sms.live.policy.words import plain

Matches = Iterator[tuple[int, str]]

_ESCAPE = re.compile(r"(\\b\{[a-z-]+\}|\\[bB<>])|\\.", re.DOTALL)


@lru_cache(maxsize=4096)
def compiled(pattern: str) -> Callable[[str], bool]:
    """Rust's `regex`, as pydantic has it: linear in time, and it keeps the interpreter's lock,
    which RE2's binding would hand over for every message. Raises `SchemaError`."""
    schema = core_schema.str_schema(pattern=f"(?i){pattern}", regex_engine="rust-regex")
    return SchemaValidator(schema).isinstance_python


class Patterns:
    def __init__(self, patterns: Collection[str], region: str | None) -> None:
        self._groups = _groups(list(patterns))

    def __call__(self, messages: Messages) -> Matches:
        texts = [text if text.isascii() else plain(text) for text in messages.texts]
        for any_of, patterns in self._groups:
            places = list(compress(range(len(texts)), map(any_of, texts)))
            for pattern in patterns if places else ():
                fits = compiled(pattern)
                yield from ((place, pattern) for place in places if fits(texts[place]))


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
