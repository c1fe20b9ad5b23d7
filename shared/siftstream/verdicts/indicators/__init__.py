"""What ties a message to whoever is behind it: its sender, its links and its call-back numbers."""

from siftstream.verdicts.indicators.finder import Found, find
from siftstream.verdicts.indicators.hosts import domain_keys
from siftstream.verdicts.indicators.rows import ADDRESS_LINK, EMAIL, LINK, NUMBER, SHORT_LINK
from siftstream.verdicts.indicators.senders import normal_sender
from siftstream.verdicts.indicators.spelling import (
    Contacts,
    Link,
    callback_numbers,
    contacts_by_text,
    links,
    number_keys,
)

__all__ = [
    "ADDRESS_LINK",
    "EMAIL",
    "LINK",
    "NUMBER",
    "SHORT_LINK",
    "Contacts",
    "Found",
    "Link",
    "callback_numbers",
    "contacts_by_text",
    "domain_keys",
    "find",
    "links",
    "normal_sender",
    "number_keys",
]
