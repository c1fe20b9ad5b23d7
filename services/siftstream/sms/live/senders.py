"""Allow and block lists, which know a number in any of its spellings."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import phonenumbers

from siftstream.verdicts.indicators import normal_sender

MAX_SENDER_LENGTH = 100
# Every spelling of a number ends in the same digits.
_TAIL = 7


@dataclass(frozen=True)
class Listing:
    """`sender` is in normal form."""

    sender: str
    blocked: bool
    time: float = 0.0


class SenderLists:
    """Built from the listings, oldest first; the newest one that matches a sender decides.

    Without a `region`, a national number matches any country's number that is dialled so.
    """

    def __init__(self, listings: Iterable[Listing], region: str | None = None) -> None:
        self._by_tail: dict[str, list[Listing]] = {}
        for listing in listings:
            self._by_tail.setdefault(listing.sender[-_TAIL:], []).append(listing)
        # A cached method would make a cycle, and keep replaced lists in memory.
        self.matching = lru_cache(maxsize=2**16)(partial(_matching, self._by_tail, region))

    def listed(self, senders: Sequence[object]) -> list[tuple[int, bool]]:
        """The place of each sender that is on a list, and whether it is blocked."""
        if not self._by_tail:
            return []
        found, tails = [], self._by_tail
        for place, sender in enumerate(senders):
            if type(sender) is int:
                sender = str(sender)
            elif type(sender) is not str:
                continue
            tail = sender[-_TAIL:]
            # Most senders are numbers seen once, which would only churn the cache.
            if tail.isdigit() and tail not in tails and tail.isascii():
                continue
            if len(sender) <= MAX_SENDER_LENGTH and (listings := self.matching(sender)):
                found.append((place, listings[-1].blocked))
        return found


def _matching(by_tail: dict[str, list[Listing]], region: str | None, sender: str) -> list[Listing]:
    normal = normal_sender(sender, region)
    return [one for one in by_tail.get(normal[-_TAIL:], []) if _are_one(one.sender, normal, region)]


def _are_one(one: str, other: str, region: str | None) -> bool:
    if one == other:
        return True
    # A plus sorts before any digit.
    international, national = sorted((one, other))
    if not national.isdigit():
        return False
    if region:
        # The listing may be older than the setting.
        return normal_sender(national, region) == international
    return national in _national_forms(international)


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
