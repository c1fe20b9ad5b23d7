"""What ties a message to whoever is behind it: its sender, its links and its call-back numbers."""

import functools
import re
import unicodedata
from typing import Any, NamedTuple

SHORTENERS = frozenset(
    """
    adf.ly bit.do bit.ly bitly.com bl.ink buff.ly clck.ru cutt.ly cutt.us goo.gl goo.su is.gd
    linktr.ee lnkd.in ow.ly qrco.de rb.gy rebrand.ly s.id short.gy shorturl.at surl.li t.co t.ly
    t.me tiny.cc tiny.one tinyurl.com u.to urlz.fr v.gd wa.link wa.me
    """.split()  # noqa: SIM905
)
# "see you.it was fun" is no link, so these endings need a scheme, `www.` or a path.
_WORDS_THAT_END_DOMAINS = frozenset(
    """
    am as at be call day do got here home hot how id im is it love me meet my new no now one play
    read select so talk to today us work you
    """.split()  # noqa: SIM905
)
_LINK = re.compile(
    r"(?<![\w.@-])(?:(https?://)(?:[^\s/@]{1,100}@)?)?"
    r"((?:[\w-]{1,63}\.){1,10}[\w-]{1,63})(?![\w@-])(?::\d{1,5})?([/?#][^\s<>\"]{0,500})?",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"(?<![\d+$£€₹₱#*])\+?\(?\d(?:[ ().-]{0,2}\d){7,14}(?![\d]|[.,]\d)")
_DATE = re.compile(r"\d{4}([-.])\d\d\1\d\d|\d\d?([-.])\d\d?\2\d{4}")
_SPELLED_NUMBER = re.compile(r"(?:tel:|sms:)?\s*(\+?)([\d\s()./-]+)")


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
    """The distinct links in a text, with or without `http://`."""
    found = []
    for scheme, host, path in _LINK.findall(text) if "." in text else ():
        host = host.lower()
        explicit = bool(scheme or path.startswith("/") or host.startswith("www."))
        ending = host.rpartition(".")[2]
        if ending.isdigit():
            domain = host if explicit and re.fullmatch(r"\d+(\.\d+){3}", host) else None
        elif explicit or ending not in _WORDS_THAT_END_DOMAINS:
            unlisted_is_fine = bool(scheme) or ending in ("example", "test")
            domain = _suffixes().privatesuffix(host, accept_unknown=unlisted_is_fine)
        else:
            domain = None
        if domain:
            found.append(Link(domain, path.rstrip(".,!?;:)'")))
    return list(dict.fromkeys(found))


def callback_numbers(text: str) -> list[str]:
    """The distinct runs of 8 to 15 digits that are written like phone numbers, in normal form."""
    written = (number for number in _NUMBER.findall(text) if not _DATE.match(number))
    return list(dict.fromkeys(map(normal_sender, written)))


def normal_sender(sender: object, region: str | None = None) -> str:
    """One spelling for each sender: `+447700900123`, a short code's digits, or a folded name.

    A national number becomes international only if `region` (such as "GB") says where it is.
    """
    text = unicodedata.normalize("NFKC", "" if sender is None else str(sender)).strip().casefold()
    spelled = _SPELLED_NUMBER.fullmatch(re.sub(r"^\(\+", "+(", text))
    digits = re.sub(r"\D", "", spelled[2].replace("(0)", "")) if spelled else ""
    if not spelled or not digits:
        return " ".join(text.split())
    if len(digits) < 7:
        return digits
    if spelled[1] or digits.startswith("00"):
        return "+" + digits.removeprefix("00")
    return _international(digits, region)


@functools.lru_cache(maxsize=2**16)
def _international(digits: str, region: str | None) -> str:
    import phonenumbers

    # Many gateways leave out the plus; ten digits or fewer are more likely a national number.
    readings = [digits] * bool(region) + ["+" + digits] * (len(digits) > 10)
    for reading in readings:
        try:
            number = phonenumbers.parse(reading, region)
        except phonenumbers.NumberParseException:
            continue
        possible = phonenumbers.is_possible_number_with_reason(number)
        if possible == phonenumbers.ValidationResult.IS_POSSIBLE:
            return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
    return digits


@functools.cache
def _suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()
