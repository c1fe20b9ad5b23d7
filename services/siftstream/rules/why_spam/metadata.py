"""A message's metadata as attributes, and conditions on them in an operator's words."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from siftstream.rules.engine.rule_list import Condition
from siftstream.verdicts.indicators import Contacts, Link, contacts_by_text, normal_sender

# Ten parts of a long SMS. Looking further would let one huge text hold up the lane.
_TEXT_READ = 1600
_MAX_VALUE_LENGTH = 100
_LONGEST_SHORT_CODE = 6
_SENDER, _LINK, _CALL_BACK = "sender kind", "link kind", "call-back number"
_PHRASES = {
    (_SENDER, "named"): ("named sender", "sender without a name"),
    (_SENDER, "short code"): ("sent from a short code", "not from a short code"),
    (_SENDER, "number"): ("sent from a phone number", "not from a phone number"),
    (_SENDER, "e-mail"): ("sent from an e-mail address", "not from an e-mail address"),
    (_LINK, "none"): ("no link", "any link"),
    (_LINK, "shortened"): ("shortened link", "no shortened link"),
    (_LINK, "IP address"): ("link to an IP address", "no link to an IP address"),
    (_LINK, "ordinary"): ("ordinary link", "no ordinary link"),
    (_CALL_BACK, "yes"): ("call-back number", "no call-back number"),
    (_CALL_BACK, "no"): ("no call-back number", "call-back number"),
}


def attributes(message: Mapping[str, Any], seconds: float, extra: Sequence[str]) -> dict[str, Any]:
    """`seconds` is the message's time, and `extra` the fields that the operator named."""
    return attributes_of_all([(message, seconds)], extra)[0]


def attributes_of_all(
    timed: Sequence[tuple[Mapping[str, Any], float]], extra: Sequence[str]
) -> list[dict[str, Any]]:
    starts = [message["text"][:_TEXT_READ] for message, _ in timed]
    return [
        _attributes(message, seconds, extra, contacts)
        for (message, seconds), contacts in zip(timed, contacts_by_text(starts), strict=True)
    ]


def _attributes(
    message: Mapping[str, Any], seconds: float, extra: Sequence[str], contacts: Contacts
) -> dict[str, Any]:
    text, sender = message["text"], message.get("sender")
    sender = normal_sender(str(sender)[:100]) if type(sender) in (str, int) else ""
    named = {name: _plain(message.get(name)) for name in extra}
    return named | {
        _SENDER: _sender_kind(sender),
        "country": _country(sender),
        _LINK: _link_kind(contacts.links),
        _CALL_BACK: "yes" if contacts.numbers else "no",
        "length": len(text),
        "hour (UTC)": time.gmtime(seconds).tm_hour,
    }


def wording(condition: Condition) -> str:
    if len(condition.values) == 1:
        phrases = _PHRASES.get((condition.attribute, str(condition.values[0])))
        if phrases:
            return phrases[condition.operator == "not in"]
    if (condition.attribute, condition.operator) == (_SENDER, "missing"):
        return "no sender"
    return str(condition)


def _plain(value: object) -> object:
    if isinstance(value, dict | list):
        return None
    return value[:_MAX_VALUE_LENGTH] if isinstance(value, str) else value


def _sender_kind(sender: str) -> str | None:
    if not sender.removeprefix("+").isdigit():
        return None if not sender else "e-mail" if "@" in sender else "named"
    return "short code" if len(sender) <= _LONGEST_SHORT_CODE else "number"


def _country(sender: str) -> str | None:
    """The calling code and its main region: all that a forged or unassigned number tells."""
    if not (sender.startswith("+") and sender.isascii() and sender[1:].isdigit()):
        return None
    from phonenumbers import COUNTRY_CODE_TO_REGION_CODE

    for length in (1, 2, 3):
        code = int(sender[1 : 1 + length])
        if regions := COUNTRY_CODE_TO_REGION_CODE.get(code):
            return f"{regions[0]} (+{code})"
    return None


def _link_kind(links: Sequence[Link]) -> str:
    if any(link.shortened for link in links):
        return "shortened"
    if any(link.domain[-1].isdigit() for link in links):
        return "IP address"
    return "ordinary" if links else "none"
