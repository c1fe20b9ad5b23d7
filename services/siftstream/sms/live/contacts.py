"""Where a message sends its reader. A clone differs from the genuine message in little else."""

import re
import unicodedata
from functools import lru_cache

from siftstream.verdicts.indicators import callback_numbers, links

# A long number that is named as one of these changes from one genuine message to the next.
_REFERENCE = re.compile(
    r"\b(?:account|booking|code|id|invoice|order|otp|parcel|pin|ref|reference|tracking|txn)"
    r"(?:\W{1,3}(?:is|no|number))*\W{1,3}[1-9]\d{7,}",
    re.IGNORECASE,
)
_EIGHT_DIGITS = re.compile(r"[0-9](?:[ ().-]{0,2}[0-9]){7}")
_EMAIL_DOMAIN = re.compile(r"@(?<=\w@)[\w-]+\.[\w.-]*\w")
_INVISIBLE = re.compile(r"[\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_LONGEST_REMEMBERED = 200


def contacts_of(text: str) -> str:
    """The link owners, mail domains and call-back numbers of a text, in one spelling."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text))
    found: list[str] = []
    for word in text.split() if "." in text else ():
        if "." in word[:-1]:
            found += _remembered(word) if len(word) <= _LONGEST_REMEMBERED else _addresses(word)
    if _EIGHT_DIGITS.search(text) or not text.isascii():
        # The last digits are the same in a number's national and international forms.
        found += [number[-8:] for number in callback_numbers(_REFERENCE.sub("", text))]
    return " ".join(sorted(set(found)))


def _addresses(word: str) -> list[str]:
    return [link.owner for link in links(word)] + _EMAIL_DOMAIN.findall(word.lower())


# A corrected campaign may be most of the traffic, and repeats its links.
_remembered = lru_cache(maxsize=2**14)(_addresses)
