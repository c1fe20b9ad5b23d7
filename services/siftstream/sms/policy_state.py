"""The policy, customers' terms and released messages, as they are stored."""

from typing import TypeVar

import msgspec

from siftstream.errors import UserError
from siftstream.formats import Format
from siftstream.kafka.topics import shared_topic
from siftstream.sms.live.policy.customers import Terms
from siftstream.sms.live.policy.entries import Action, Entry
from siftstream.sms.shared_state import unsealed

Stored = TypeVar("Stored")

# It also holds the sender lists of release 0.1.0, which are read as entries.
POLICY = shared_topic("sms-senders")
CUSTOMERS = shared_topic("sms-customers")
RELEASED = shared_topic("sms-released")

MAX_ENTRIES = 500_000
MAX_CUSTOMERS = 50_000

_ENTRY = Format("sms-policy", 1)
_LISTING = Format("sms-listing", 1)
_TERMS = Format("sms-customer", 1)


def entry_key(entry: Entry) -> bytes:
    """A listed sender keeps the key that it has had since 0.1.0."""
    is_plain = entry.is_listing and not entry.customer
    return entry.sender[0].encode() if is_plain else b"\0" + entry.id.encode()


def entry_record(entry: Entry) -> tuple[bytes, bytes]:
    return entry_key(entry), _ENTRY.seal(msgspec.json.encode(entry))


def read_entry(value: bytes) -> Entry:
    if value.startswith(f"siftstream {_LISTING.kind} ".encode()):
        old = unsealed(_LISTING, value, sender=str, blocked=bool, time=float)
        action: Action = "block" if old["blocked"] else "allow"
        return Entry(action, old["time"], sender=(old["sender"],)).identified()
    entry = decoded(_ENTRY, value, Entry)
    if not entry.conditions:
        raise UserError(f"a damaged {_ENTRY.kind} record")
    return entry


def terms_record(terms: Terms) -> tuple[bytes, bytes | None]:
    """The defaults need no record."""
    is_default = terms == Terms(terms.customer)
    value = None if is_default else _TERMS.seal(msgspec.json.encode(terms))
    return f"customer/{terms.customer}".encode(), value


def read_terms(value: bytes) -> Terms:
    return decoded(_TERMS, value, Terms)


def decoded(kind: Format, value: bytes, shape: type[Stored]) -> Stored:
    try:
        return msgspec.json.decode(kind.unseal(value), type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UserError(f"a damaged {kind.kind} record") from error
