"""Knows a sender or recipient in any of its spellings."""

import re
import unicodedata
from functools import lru_cache

import phonenumbers

from siftstream.verdicts.indicators import normal_sender

MAX_SENDER_LENGTH = 100
# Every spelling of a number ends in the same digits.
TAIL = 7

_CHANNEL = re.compile(r"^(?:whatsapp|rcs|viber|messenger):\s*", re.IGNORECASE)
# In India the networks put their own two letters before a name, and its category after it.
_INDIAN_HEADER = re.compile(r"[a-z]{2}-(?:(\w{3,9})-[gpst]|(\w{6}))", re.ASCII)


def plain_sender(sender: str) -> str:
    """Without what comes along when a number is copied: direction marks and typography."""
    if not sender.isascii():
        sender = "".join(map(_plain_character, unicodedata.normalize("NFKC", sender)))
    return _CHANNEL.sub("", sender.strip())


@lru_cache(maxsize=2**16)
def sender_key(sender: str, region: str | None = None) -> str:
    """The normal form, in which a name has no spaces."""
    normal = normal_sender(plain_sender(sender[: 2 * MAX_SENDER_LENGTH]), region)
    if header := _INDIAN_HEADER.fullmatch(normal):
        return header[1] or header[2]
    return normal.replace(" ", "")


def is_number(key: str) -> bool:
    return key.removeprefix("+").isdecimal()


def tail_of(key: str) -> str:
    """What all keys that `are_one` have in common."""
    return key[-TAIL:] if is_number(key) else key


def are_one(one: str, other: str, region: str | None) -> bool:
    """Without a `region`, a national number is any country's number that is dialled so."""
    if one == other:
        return True
    # A plus sorts before any digit.
    international, national = sorted((one, other))
    return not region and national.isdigit() and national in _national_forms(international)


@lru_cache(maxsize=2**16)
def _national_forms(normal: str) -> list[str]:
    """An international number as it is dialled at home, with and without the trunk prefix."""
    try:
        number = phonenumbers.parse(normal)
    except phonenumbers.NumberParseException:
        return []
    region = phonenumbers.region_code_for_country_code(number.country_code or 0)
    significant = phonenumbers.national_significant_number(number)
    trunk = phonenumbers.ndd_prefix_for_region(region, True) or ""
    # A short international number without its plus is not recognised as one.
    spellings = significant, trunk + significant, normal.removeprefix("+")
    return [normal_sender(spelling) for spelling in spellings]


def _plain_character(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Nd":
        return str(int(character))
    if category == "Pd" or character == "\N{MINUS SIGN}":
        return "-"
    return "" if category == "Cf" else character
