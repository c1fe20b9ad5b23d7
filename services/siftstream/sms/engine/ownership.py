"""The signs in a message's links and numbers: above all, who owns each link."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from siftstream.kernels.keys import flags_of
from siftstream.sms.engine.compiled import Cells, Ints, mix, subroutine
from siftstream.sms.engine.features import Workspace
from siftstream.sms.engine.phrases import signs_at
from siftstream.sms.engine.signs import Route, Sign
from siftstream.sms.engine.tokens import HASH
from siftstream.verdicts.indicators import rows
from siftstream.verdicts.indicators.characters import ALNUM, CODE, DIGIT, DOT, HYPHEN, MARGIN, fold

# The owners, the phrases, and the sieve of the phrases.
Lists: TypeAlias = tuple[Ints, Ints, NDArray[np.uint8]]

# What the table of owners says of a domain. All but KNOWN hold for its subdomains too.
KNOWN, OFFICIAL, FREE_HOST, CHAT, ABUSED, SHORTENER, STATELESS = (1 << bit for bit in range(7))

_BRAND, _BRAND_IN_HOST = 1 << Sign.BRAND, 1 << Sign.BRAND_IN_HOST
_BAIT = sum(
    1 << Sign[name] for name in ("BAIT_IN_HOST", "PRIZE", "CLAIM", "VERIFY", "PARCEL", "GAMBLING")
)
_KNOWN = 1 << Sign.KNOWN
_MAX_CONTACTS = 32
_LEAST_NAME = 3
_LONGEST_SHORTENER = len("abc.de")


@subroutine
def contact_signs(
    codes: Cells, found: Ints, folds: Cells, work: Workspace, lists: Lists
) -> tuple[int, int]:
    """The signs and the route of what the finder found in the text just analysed."""
    signs, route = 0, Route.NONE.value
    for place in range(min(len(found), _MAX_CONTACTS)):
        row = found[place]
        if row[rows.KIND] == rows.NUMBER and _is_free_phone(row[rows.DIGITS]):
            signs |= 1 << Sign.HELP_LINE.value
        elif row[rows.KIND] == rows.NUMBER or row[rows.KIND] == rows.EMAIL:
            signs, route = signs | 1 << Sign.MOBILE.value, max(route, Route.NUMBER.value)
        else:
            link, parents = _owner_sign(row, lists[0])
            if not link:
                text = work.folded[: fold(codes, folds, work.folded, work.origins)]
                places = _folded_places(row, work.origins[: len(text) - MARGIN])
                link = _name_signs(text, places, work.tokens[: work.sizes[1]], lists, parents)
            signs |= link
            route = max(route, Route.KNOWN_LINK.value if link == _KNOWN else Route.OTHER_LINK.value)
    # A well-known link beside it must not excuse a doubtful one.
    return signs & ~_KNOWN if route == Route.OTHER_LINK.value else signs, route


@subroutine
def _is_free_phone(digits: int) -> bool:
    """800 leads such numbers in most countries, after a trunk prefix of 0, 1 or 8."""
    while digits >= 10_000:
        digits //= 10
    return digits // 10 == 800 or digits in (1800, 8800, 1860, 1866, 1877, 1888)


@subroutine
def _owner_sign(row: Ints, owners: Ints) -> tuple[int, int]:
    """The sign of a link whose owner is listed, or 0; and what is listed of its parents."""
    if row[rows.KIND] == rows.ADDRESS_LINK:
        return 1 << Sign.ADDRESS.value, 0
    parents = 0
    for key in row[rows.DOMAINS :]:
        parents |= flags_of(owners, key) if key else 0
    if parents & CHAT:
        return 1 << Sign.CHAT_LINK.value, parents
    if row[rows.KIND] == rows.SHORT_LINK or parents & SHORTENER:
        return 1 << Sign.SHORTENED.value, parents
    if parents & OFFICIAL or (flags_of(owners, row[rows.KEY]) & KNOWN and not parents & FREE_HOST):
        return _KNOWN, parents
    # Where a known domain is not the owner, it lets others register names below it.
    return (parents & (FREE_HOST | KNOWN) != 0) << Sign.FREE_HOST.value, parents


@subroutine
def _folded_places(row: Ints, origins: Cells) -> tuple[int, int, int, int]:
    """Where a link's host and owner start in the folded text, and where its host and it end."""
    host = owner = host_end = end = MARGIN
    for origin in origins[MARGIN:]:
        host, owner = host + (origin < row[rows.HOST]), owner + (origin < row[rows.OWNER])
        host_end, end = host_end + (origin < row[rows.HOST_END]), end + (origin < row[rows.END])
    return host, owner, host_end, end


@subroutine
def _name_signs(
    text: Cells, places: tuple[int, int, int, int], words: Ints, lists: Lists, parents: int
) -> int:
    """What the name of a site that is on no list gives away."""
    host, start, host_end, link_end = places
    _, phrases, sieve = lists
    abused, two_letters = parents & ABUSED != 0, text[host_end - 3] == DOT
    national = two_letters and not parents & (ABUSED | STATELESS)
    signs = abused << Sign.ABUSED_ENDING.value | national << Sign.NATIONAL_ENDING.value
    name, end = 0, start
    while end < host_end and text[end] != DOT:
        signs |= (text[end] == HYPHEN) << Sign.HYPHEN.value
        signs |= (text[end] & DIGIT != 0) << Sign.DIGITS.value
        name, end = mix(name, text[end] & CODE), end + 1
    is_plain = signs == 1 << Sign.NATIONAL_ENDING.value
    if is_plain and signs_at(text, start, ALNUM, phrases, sieve) & _BRAND:
        return _KNOWN
    for place in range(host, end):
        found = signs_at(text, place, ALNUM, phrases, sieve)
        signs |= found & _BRAND_IN_HOST | (found & _BAIT != 0) << Sign.BAIT_IN_HOST.value
        if found & _BRAND and not text[place - 1] & ALNUM:
            signs |= _BRAND_IN_HOST
    if two_letters and host_end - start <= _LONGEST_SHORTENER and link_end > host_end + 1:
        return 1 << Sign.SHORTENED.value
    mentions = 0
    for word in range(len(words)):
        mentions += words[word, HASH] == name
    is_named = mentions > 1 and end - start >= _LEAST_NAME and not abused
    return int(signs | is_named << Sign.NAMED.value | 1 << Sign.UNKNOWN.value)
