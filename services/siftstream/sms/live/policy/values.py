"""Brings each condition's values into normal form, and refuses one that could never match."""

import re
import unicodedata
from collections.abc import Callable, Sequence

import phonenumbers
from pydantic_core import SchemaError

from siftstream.errors import UserError
from siftstream.sms.live.policy.numbers import compact, plan_of
from siftstream.sms.live.policy.patterns import compiled
from siftstream.sms.live.policy.words import word_sets
from siftstream.sms.live.senders import MAX_SENDER_LENGTH, is_number, plain_sender
from siftstream.verdicts.indicators import NUMBER, SHORT_LINK, domain_keys, find, normal_sender
from siftstream.verdicts.masking import masked

MAX_CUSTOMER_LENGTH = 100
_MAX_TEXT_LENGTH = 1000
_MOST_DIGITS, _LEAST_CALLED_DIGITS = 15, 8
_LONGEST_SENDER_ID = 11
_LEAST_WORDS = 4
_SEVERAL = re.compile(r"[;|\x00-\x1f]|\d\s*,|\d.*\+\d")
_BROKEN_NUMBER = re.compile(r"\+.*\d.*|[^A-Za-z]*\d[^A-Za-z]*|\d{5,}x+|\d[.,]\d+e\+?\d+", re.I)
_URL = re.compile(
    r"(?:h[tx]{2}ps?://)?(\*?\.)?(?:www\.(?=.*\.))?([^/?#:\s]*?)\.?(?::\d+)?([/?#]\S*)?", re.I
)


class NeverMatches(UserError):
    def __init__(self, value: str, why: str) -> None:
        super().__init__(f"{value[:60]!r} {why}")


def sender(value: str, region: str | None) -> str:
    plain = plain_sender(value)
    normal = normal_sender(plain, region)
    if not normal or len(plain) > MAX_SENDER_LENGTH:
        raise NeverMatches(value, f"is no sender, which has 1 to {MAX_SENDER_LENGTH} characters")
    if "*" in plain:
        raise NeverMatches(value, "has a wildcard; block a range with `sender_prefix`")
    if _SEVERAL.search(plain) and not re.search(r"\de\+", normal):
        raise NeverMatches(value, "looks like several senders; give each by itself")
    if is_number(normal):
        return _one_number(value, normal)
    if _BROKEN_NUMBER.fullmatch(plain) and not any(c.isalpha() and not c.isascii() for c in plain):
        raise NeverMatches(value, "is not a whole number; block a range with `sender_prefix`")
    # "Booking.com" is a sender's name.
    may_be_name = len(plain) <= _LONGEST_SENDER_ID and not plain.islower()
    if "@" not in plain and " " not in plain and not may_be_name and _is_link(plain):
        raise NeverMatches(value, "is a link, not a sender; give it as `domain`")
    return normal


def sender_prefix(value: str, region: str | None) -> str:
    plain = plain_sender(value).rstrip("*")
    if not any(map(str.isalpha, plain)):
        return _number_prefix(value, region)
    if "*" in plain or plain[0] == "+" or _SEVERAL.search(plain) or len(plain) > MAX_SENDER_LENGTH:
        raise NeverMatches(value, "is not the start of one number or name")
    return "".join(plain.casefold().split())


def recipient_prefix(value: str, region: str | None) -> str:
    prefix = _number_prefix(value, region)
    codes = (f"+{code}" for code in phonenumbers.COUNTRY_CODE_TO_REGION_CODE)
    if prefix[0] == "+" and not any(c.startswith(prefix) or prefix.startswith(c) for c in codes):
        raise NeverMatches(value, "begins with no country's calling code")
    return prefix


def country(value: str, region: str | None) -> str:
    if (letters := value.strip().upper()) not in phonenumbers.SUPPORTED_REGIONS:
        raise NeverMatches(value, "is not a country's two letters, such as GB")
    return letters


def number(value: str, region: str | None) -> str:
    normal = normal_sender(plain_sender(value), region)
    if not is_number(normal):
        raise NeverMatches(value, "is not one phone number")
    if len(normal.lstrip("+")) < _LEAST_CALLED_DIGITS:
        raise NeverMatches(
            value, rf"is too short to be told from a code; use the pattern \b{normal.lstrip('+')}\b"
        )
    return _one_number(value, normal)


def pattern(value: str, region: str | None) -> str:
    if len(value) > _MAX_TEXT_LENGTH:
        raise NeverMatches(value, f"is longer than {_MAX_TEXT_LENGTH:,} characters")
    # Texts are matched in this form.
    normal = "".join(
        c if c.isascii() else re.escape(unicodedata.normalize("NFKC", c)) for c in value
    )
    try:
        fits = compiled(normal)
    except (SchemaError, UnicodeError) as error:
        cause = str(error).splitlines()[-1].rpartition("rror: ")[2]
        raise NeverMatches(value, f"is no pattern: {cause}") from None
    if fits("") and fits("?"):
        raise NeverMatches(value, "matches every message")
    return normal


def template(value: str, region: str | None) -> str:
    sample = masked(value[:_MAX_TEXT_LENGTH]).encode(errors="replace").decode()
    if len(word_sets([sample])[0]) < _LEAST_WORDS:
        raise NeverMatches(sample, f"has fewer than {_LEAST_WORDS} words to know it by")
    return sample


def customer(value: str, region: str | None = None) -> str:
    name = value.strip()
    if not 0 < len(name) <= MAX_CUSTOMER_LENGTH or not name.isprintable():
        raise NeverMatches(
            value, f"is no customer's name, of 1 to {MAX_CUSTOMER_LENGTH} characters"
        )
    return name


def domains(values: Sequence[str]) -> list[str | NeverMatches]:
    """Each is tried on the finder that will read the messages. A feed is checked in one call."""
    urls = [_URL.fullmatch(plain_sender(value).replace("[.]", ".")) for value in values]
    hosts = [url[2].lower() if url else "" for url in urls]
    # ".top" stands for a whole ending, and a bare "top" is more likely a slip.
    links = [f"http://{'a.' * bool(url[1])}{url[2]}{url[3] or ''}" if url else "" for url in urls]
    found, keys = find(links), domain_keys(hosts)
    covers = (found.domains == keys[found.messages, None]).any(axis=1) & (found.spans[:, 0] == 0)
    kinds = dict(zip(found.messages[covers].tolist(), found.kinds[covers].tolist(), strict=True))
    answers: list[str | NeverMatches] = []
    for place, (value, url, host) in enumerate(zip(values, urls, hosts, strict=True)):
        path = (url[3] or "").partition("?")[0].rstrip("/") if url else ""
        if place not in kinds:
            answers.append(NeverMatches(value, "is not one domain, such as example.com or .top"))
        elif path and kinds[place] != SHORT_LINK:
            answers.append(NeverMatches(value, f"has a path; give {host} alone, or a pattern"))
        else:
            answers.append(host + path)
    return answers


NORMAL_FORMS: dict[str, Callable[[str, str | None], str]] = {
    each.__name__: each
    for each in (
        sender,
        sender_prefix,
        recipient_prefix,
        country,
        number,
        pattern,
        template,
        customer,
    )
}


def _is_link(name: str) -> bool:
    return "." in name and bool((find([name]).kinds != NUMBER).any())


def _one_number(value: str, normal: str) -> str:
    if len(normal.lstrip("+")) > _MOST_DIGITS:
        raise NeverMatches(value, f"has over {_MOST_DIGITS} digits; give each number by itself")
    return normal


def _number_prefix(value: str, region: str | None) -> str:
    prefix = re.sub(r"^00", "+", compact(value).rstrip("*"))
    if not re.fullmatch(rf"\+?[0-9]{{1,{_MOST_DIGITS}}}", prefix):
        raise NeverMatches(value, "is not the start of one number, such as +23480")
    if prefix[0] == "+" or not region:
        return prefix
    code, trunk, _ = plan_of(region)
    if trunk and prefix.startswith(trunk):
        return code + prefix.removeprefix(trunk)
    raise NeverMatches(value, f"may be national or not; write {code}{prefix} or +{prefix}")
