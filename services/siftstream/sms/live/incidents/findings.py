"""What a detector reports of one batch, and what both detectors read from quoted messages."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from siftstream.sms.live.incidents.observations import Quote
from siftstream.verdicts.masking import announces_code, masked

Kind = Literal["sim_farm", "pumping"]

_LONGEST_NATIONAL = 10
_CONFIRMS = re.compile(r"v[eé]rif|confirm|authenti", re.IGNORECASE)


class Finding(NamedTuple):
    kind: Kind
    # A farm's senders, or the prefixes that are pumped, as a policy entry takes them.
    members: list[str]
    # The recipients of about the last hour, and those among them that this batch brought.
    recipients: int
    added: int
    first: float
    last: float
    quotes: Sequence[Quote]


def is_code(text: str) -> bool:
    return (announces_code(text) or bool(_CONFIRMS.search(text))) and masked(text) != text


def dialling_prefix(length: int, examples: Sequence[str]) -> str:
    """What goes before so many digits, to judge by how other numbers were written."""
    for example in examples:
        digits = re.sub(r"\D", "", example)
        if len(digits.lstrip("0")) == length:
            zeros = digits[:-length]
            return "+" if "+" in example or zeros == "00" else zeros
    return "+" if length > _LONGEST_NATIONAL else ""
