"""Links and numbers as people read and write them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from siftstream.kernels.text import Ints
from siftstream.verdicts.indicators import rows
from siftstream.verdicts.indicators.characters import folded, keys_of
from siftstream.verdicts.indicators.finder import Found, find
from siftstream.verdicts.indicators.hosts import SHORTENERS
from siftstream.verdicts.indicators.number_reader import SIGNIFICANT_DIGITS
from siftstream.verdicts.indicators.senders import normal_sender

_NOT_DIALLED = re.compile(r"[^\d+()]")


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


class Contacts(NamedTuple):
    """One text's distinct links, with or without `http://`, and its distinct phone numbers."""

    links: list[Link]
    # Each in the normal form of its first spelling.
    numbers: list[str]


def links(text: str) -> list[Link]:
    return contacts_by_text([text])[0].links


def callback_numbers(text: str) -> list[str]:
    return contacts_by_text([text])[0].numbers


def contacts_by_text(texts: Sequence[str], found: Found | None = None) -> list[Contacts]:
    """`found` is what `find` gave for these texts, or the part of it that is wanted.

    Beside a busy thread, each call of a kernel waits for the interpreter, so ask for many at once.
    """
    contacts, seen = [Contacts([], []) for _ in texts], set[tuple[int, Link | int]]()
    for row in (find(texts) if found is None else found).table.tolist():
        place, text = row[rows.MESSAGE], texts[row[rows.MESSAGE]]
        if row[rows.KIND] == rows.NUMBER:
            if (place, row[rows.KEY]) not in seen:
                seen.add((place, row[rows.KEY]))
                written = folded(text[row[rows.START] : row[rows.END]])
                contacts[place].numbers.append(normal_sender(_NOT_DIALLED.sub("", written)))
        elif row[rows.KIND] != rows.EMAIL:
            domain = folded(text[row[rows.OWNER] : row[rows.HOST_END]])
            link = Link(domain, text[row[rows.PATH] : row[rows.END]])
            if (place, link) not in seen:
                seen.add((place, link))
                contacts[place].links.append(link)
    return contacts


def number_keys(numbers: Sequence[str]) -> Ints:
    """The key that `find` gives each of these phone numbers, however it is written."""
    backwards = ("".join(filter(str.isdecimal, reversed(number))) for number in numbers)
    return keys_of([digits[:SIGNIFICANT_DIGITS] for digits in backwards])
