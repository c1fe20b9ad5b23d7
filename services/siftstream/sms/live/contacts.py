"""Where a message sends its reader. A clone differs from the genuine message in little else."""

import re
import unicodedata

from siftstream.indicators import callback_numbers, links

# A long number that is named as one of these changes from one genuine message to the next.
_REFERENCE = re.compile(
    r"\b(?:account|booking|code|id|invoice|order|otp|parcel|pin|ref|reference|tracking|txn)"
    r"(?:\W{1,3}(?:is|no|number))*\W{1,3}[1-9]\d{7,}",
    re.IGNORECASE,
)
_EIGHT_DIGITS = re.compile(r"\d(?:[ ().-]{0,2}\d){7}")
_DOTTED = re.compile(r"\.\w")
_EMAIL_DOMAIN = re.compile(r"@(?<=\w@)[\w-]+\.[\w.-]*\w")
_INVISIBLE = re.compile(r"[\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")


def contacts_of(text: str) -> str:
    """The link owners, mail domains and call-back numbers of a text, in one spelling."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text))
    found = []
    if _DOTTED.search(text):
        # No link holds a space, and reading only the dotted words is several times faster.
        dotted = " ".join([word for word in text.split() if "." in word])
        found += [link.owner for link in links(dotted)] + _EMAIL_DOMAIN.findall(dotted.lower())
    if _EIGHT_DIGITS.search(text):
        # The last digits are the same in a number's national and international forms.
        found += [number[-8:] for number in callback_numbers(_REFERENCE.sub("", text))]
    return " ".join(sorted(set(found)))
