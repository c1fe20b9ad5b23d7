"""Features of a message's links and e-mail addresses, which also fit domains never seen."""

import numpy as np

from siftstream.sms.engine.alphabet import ALNUM, DIGIT, KIND, LETTER
from siftstream.sms.engine.compiled import Cells, Ints, hash_of, mix, subroutine
from siftstream.sms.engine.families import Family, slot_of
from siftstream.sms.engine.tokens import END, FLAGS, HASH, START, ends_chunk

LINK, EMAIL = 1, 2
_MAX_LINKS = 4
# Presence, ending, domain, scheme, hyphens, labels, digits, length of the name, path and place.
_TRAIT_COUNT = 10
_DOT, _HYPHEN, _SLASH, _AFTER_SCHEME, _AT, _WWW = map(hash_of, (".", "-", "/", "://", "@", "www"))
# Endings that make a link without a scheme or a path. Most that are also words are left out,
# because people write "ok.in the car".
_ENDINGS = """
    com net org info biz gov edu co uk ph id au ca de fr nl eu nz za ng ke sg cn ru br io ly cc tv
    gl gd gy ws pw tk ml cf gq xyz top vip icu cfd sbs app site online shop store club live link
    click bet buzz cyou pro mobi asia tech website example test invalid
"""
_ENDING_HASHES = np.array([hash_of(ending) for ending in _ENDINGS.split()])


@subroutine
def link_features(text: Cells, tokens: Ints, slots: Cells) -> tuple[int, int]:
    """Write each link's traits; gives how many slots that took, and LINK and EMAIL as found."""
    count = found = 0
    token = 1
    while token < len(tokens) - 1 and count < _MAX_LINKS * _TRAIT_COUNT:
        if tokens[token, HASH] != _DOT or not _joins(text, tokens, token):
            token += 1
            continue
        first, last = token - 1, token + 1
        while first >= 2 and tokens[first - 1, HASH] == _HYPHEN and _joins(text, tokens, first - 1):
            first -= 2
        while last + 2 < len(tokens) and _joins(text, tokens, last + 1):
            last += 2
        token = last + 1
        while tokens[last - 1, HASH] != _DOT:
            last -= 2
        kind = _describe(text, tokens, first, last, slots[count:])
        if kind:
            found |= kind
            count += _TRAIT_COUNT
            while not ends_chunk(text, tokens, token - 1):
                token += 1
    return count, found


@subroutine
def _joins(text: Cells, tokens: Ints, token: int) -> bool:
    """Whether this is a dot or a hyphen with letters or digits on both sides."""
    place = tokens[token, START]
    is_joint = tokens[token, HASH] == _DOT or tokens[token, HASH] == _HYPHEN
    return bool(is_joint and text[place - 1] & ALNUM != 0 and text[place + 1] & ALNUM != 0)


@subroutine
def _describe(text: Cells, tokens: Ints, first: int, last: int, slots: Cells) -> int:
    before = tokens[first - 1, HASH] if first and not ends_chunk(text, tokens, first - 1) else 0
    has_path = not ends_chunk(text, tokens, last) and tokens[last + 1, HASH] == _SLASH
    has_www, ending = tokens[first, HASH] == _WWW, tokens[last, HASH]
    plausible = has_path or has_www or before == _AT
    for known in _ENDING_HASHES:
        plausible |= ending == known
    if before != _AFTER_SCHEME and not (plausible and tokens[last, FLAGS] & KIND == LETTER):
        return 0
    hyphens = flags = name = 0
    for token in range(first, last, 2):
        hyphens += tokens[token + 1, HASH] == _HYPHEN
        flags |= tokens[token, FLAGS]
        name = max(name, tokens[token, END] - tokens[token, START])
    end = last
    while not ends_chunk(text, tokens, end):
        end += 1
    kind = EMAIL if before == _AT else LINK
    values = (
        0,
        ending,
        mix(ending, tokens[last - 2, HASH]),
        (tokens[first - 2, HASH] if before == _AFTER_SCHEME and first > 1 else 0) + has_www,
        min(hyphens, 2),
        min((last - first) // 2 - hyphens, 4),
        flags & DIGIT,
        min(name // 3, 6),
        min((tokens[end, END] - tokens[last, END] + 4) // 5, 4) if has_path else 0,
        int(end == len(tokens) - 1),
    )
    for trait in range(_TRAIT_COUNT):
        slots[trait] = slot_of(Family.LINKS.value, mix(mix(kind << 8, trait), values[trait]))
    return kind
