"""The international form of a number, quickly enough to ask it of every message."""

import re
from functools import cache, lru_cache

import phonenumbers

from siftstream.sms.live.senders import plain_sender, sender_key

_PUNCTUATION = re.compile(r"\(0\)|^(?:tel|sms):|[\s()./-]")
_LONGEST_NATIONAL = 10
_SHORTEST_NATIONAL = 7
# Digits that make a valid number of most beginnings.
_FILLER = "234567823456782"


def compact(name: str) -> str:
    return _PUNCTUATION.sub("", plain_sender(name))


def dialled(name: str, region: str | None) -> str:
    """A number with its plus where that can be told; a name's key."""
    if not (name.isascii() and name.removeprefix("+").isdigit()):
        written, name = name, compact(name)
        if not name.removeprefix("+").isdigit():
            return sender_key(written, region)
    if name[0] == "+" or len(name) < _SHORTEST_NATIONAL:
        return name
    if name.startswith("00"):
        return "+" + name[2:]
    if region:
        code, trunk, lengths = plan_of(region)
        if len(national := name.removeprefix(trunk)) in lengths or name[0] == "0":
            return code + national
        if name.startswith(code[1:]):
            return "+" + name
    return "+" + name if len(name) > _LONGEST_NATIONAL and name[0] != "0" else name


@cache
def plan_of(region: str) -> tuple[str, str, tuple[int, ...]]:
    """A country's calling code, its trunk prefix, and the lengths of its mobile numbers."""
    plan = phonenumbers.PhoneMetadata.metadata_for_region(region)
    assert plan is not None
    lengths = tuple(plan.mobile.possible_length) if plan.mobile else ()
    return f"+{plan.country_code}", plan.national_prefix or "", lengths


def country_of(number: str, code: str) -> str:
    """Some countries share a calling code, and differ in the digits that follow it."""
    return _country_of(number[: 5 if code == "+1" else 8], len(number), int(code))


@lru_cache(maxsize=2**16)
def _country_of(start: str, length: int, code: int) -> str:
    main, *others = phonenumbers.region_codes_for_country_code(code)
    if not others:
        return main
    national = (start + _FILLER)[len(f"+{code}") : length]
    number = phonenumbers.PhoneNumber(code, int(national or 0))
    return phonenumbers.region_code_for_number(number) or main
