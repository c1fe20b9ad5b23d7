"""The policy as it is stored."""

import json

from siftstream.formats import Format
from siftstream.kafka.topics import shared_topic
from siftstream.sms.live.senders import Listing
from siftstream.sms.shared_state import unsealed

SENDERS = shared_topic("sms-senders")
MAX_LISTINGS = 200_000

_LISTING = Format("sms-listing", 1)


def listing_record(listing: Listing) -> tuple[bytes, bytes]:
    fields = {"sender": listing.sender, "blocked": listing.blocked, "time": listing.time}
    return listing.sender.encode(), _LISTING.seal(json.dumps(fields).encode())


def read_listing(value: bytes) -> Listing:
    return Listing(**unsealed(_LISTING, value, sender=str, blocked=bool, time=float))
