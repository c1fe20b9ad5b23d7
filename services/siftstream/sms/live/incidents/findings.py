"""What a detector reports of one batch, and what both detectors read from quoted messages."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from siftstream.sms.live.incidents.observations import Quote
from siftstream.verdicts.masking import announces_code, masked

Kind = Literal["sim_farm", "pumping"]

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


def dialling_prefix(number: int, examples: Sequence[str]) -> str:
    """What goes before a number's digits, to judge by others of its length as they were written."""
    for example in examples:
        digits = re.sub(r"\D", "", example)
        if len(digits.lstrip("0")) == len(str(number)):
            zeros = digits[: len(digits) - len(str(number))]
            return "+" if "+" in example or zeros == "00" else zeros
    return "+" if len(str(number)) > 10 else ""
