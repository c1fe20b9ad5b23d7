"""Links and numbers as people read and write them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from siftstream.kernels.text import Ints
from siftstream.verdicts.indicators import rows
from siftstream.verdicts.indicators.characters import folded, keys_of
from siftstream.verdicts.indicators.finder import find
from siftstream.verdicts.indicators.hosts import SHORTENERS
from siftstream.verdicts.indicators.number_reader import SIGNIFICANT_DIGITS
from siftstream.verdicts.indicators.senders import normal_sender


class Link(NamedTuple):
    # What someone registered: `bank.co.uk` for `login.bank.co.uk`.
    domain: str
    path: str

    @property
    def shortened(self) -> bool:
        return self.domain in SHORTENERS

    @property
    def owner(self) -> str:
        """What identifies the link's owner. Everyone shares a shortener's domain."""
        return self.domain + self.path.partition("?")[0] if self.shortened else self.domain


def links(text: str) -> list[Link]:
    return links_by_text([text])[0]


def callback_numbers(text: str) -> list[str]:
    return numbers_by_text([text])[0]


def links_by_text(texts: Sequence[str]) -> list[list[Link]]:
    """The distinct links in each text, with or without `http://`.

    Beside a busy thread, each call of a kernel waits for the interpreter, so ask for many at once.
    """
    found: list[dict[Link, None]] = [{} for _ in texts]
    for row in find(texts).table.tolist():
        if row[rows.KIND] not in (rows.EMAIL, rows.NUMBER):
            text = texts[row[rows.MESSAGE]]
            domain = folded(text[row[rows.OWNER] : row[rows.HOST_END]])
            found[row[rows.MESSAGE]][Link(domain, text[row[rows.PATH] : row[rows.END]])] = None
    return list(map(list, found))


def numbers_by_text(texts: Sequence[str]) -> list[list[str]]:
    """The distinct phone numbers in each text, each in the normal form of its first spelling."""
    found: list[dict[int, str]] = [{} for _ in texts]
    for row in find(texts).table.tolist():
        numbers = found[row[rows.MESSAGE]]
        if row[rows.KIND] == rows.NUMBER and row[rows.KEY] not in numbers:
            written = folded(texts[row[rows.MESSAGE]][row[rows.START] : row[rows.END]])
            numbers[row[rows.KEY]] = normal_sender(re.sub(r"[^\d+()]", "", written))
    return [list(numbers.values()) for numbers in found]


def number_keys(numbers: Sequence[str]) -> Ints:
    """The key that `find` gives each of these phone numbers, however it is written."""
    backwards = ("".join(filter(str.isdecimal, reversed(number))) for number in numbers)
    return keys_of([digits[:SIGNIFICANT_DIGITS] for digits in backwards])
