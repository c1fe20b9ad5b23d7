"""What ties a message to whoever is behind it: its sender, its links and its call-back numbers."""

from siftstream.verdicts.indicators.finder import Found, find
from siftstream.verdicts.indicators.hosts import domain_keys
from siftstream.verdicts.indicators.rows import ADDRESS_LINK, EMAIL, LINK, NUMBER, SHORT_LINK
from siftstream.verdicts.indicators.senders import normal_sender
from siftstream.verdicts.indicators.spelling import (
    Link,
    callback_numbers,
    links,
    links_by_text,
    number_keys,
    numbers_by_text,
)

__all__ = [
    "ADDRESS_LINK",
    "EMAIL",
    "LINK",
    "NUMBER",
    "SHORT_LINK",
    "Found",
    "Link",
    "callback_numbers",
    "domain_keys",
    "find",
    "links",
    "links_by_text",
    "normal_sender",
    "number_keys",
    "numbers_by_text",
]
