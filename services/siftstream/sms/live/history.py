"""What a customer's earlier traffic says of a message's sender, links and call-back numbers."""

from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from siftstream.kernels.intrinsics import AHEAD
from siftstream.kernels.text import Cells, Ints, bounds_of, lean_kernel, subroutine
from siftstream.sms.engine.compiled import Flags
from siftstream.sms.live.digests import combined
from siftstream.sms.live.memory import (
    ABSENT,
    FIRST_DAYS,
    Memory,
    Records,
    days_before,
    days_of,
    days_seen,
    is_clean,
    note,
    prefetch_bucket,
    slot_of,
)
from siftstream.verdicts.indicators import Found

# On how many earlier days something must have been seen, in traffic that was mostly not spam.
KNOWN_DAYS, SETTLED_DAYS = 2, FIRST_DAYS
# What keeps the keys of one customer's entries apart.
_CUSTOMER, _SENDER, _CONTACT = range(3)


class Standing(IntEnum):
    NONE = 0
    SETTLED = 1
    KNOWN = 2
    NEW_CONTACT = 3
    REPORTED = 4
    NEW = 5
    NEW_WITH_NEW_CONTACT = 6


# By standing: the log-odds that it adds for a name or short code, and for a subscriber's number,
# which costs a spammer least; and what it means.
_STANDINGS = {
    Standing.NONE: (0.0, 0.0, None),
    Standing.SETTLED: (-6.0, -6.0, "The sender has a settled history."),
    Standing.KNOWN: (-2.0, -2.0, "The sender has a short history."),
    Standing.NEW_CONTACT: (0.0, 0.0, "The sender is known, but not with this link or number."),
    Standing.REPORTED: (0.0, 0.0, "A spam report has ended the trust in this sender."),
    Standing.NEW: (0.0, 2.5, "The sender is new."),
    Standing.NEW_WITH_NEW_CONTACT: (2.0, 4.0, "The sender is new, and so is a link or number."),
}
LOG_ODDS = np.array([_STANDINGS[standing][:2] for standing in Standing])
MEANINGS = [_STANDINGS[standing][2] for standing in Standing]


def standings(
    memory: Memory,
    reported: Ints,
    customers: Ints,
    senders: Ints,
    times: NDArray[Any],
    found: Found,
) -> NDArray[np.uint8]:
    """Each message's `Standing`. `reported` holds sorted `sender_keys`."""
    result = np.zeros(len(senders), np.uint8)
    bounds = np.searchsorted(found.messages, np.arange(len(senders) + 1))
    batch = customers, senders, days_of(times), bounds, np.ascontiguousarray(found.keys)
    _look_up(*memory, reported, batch, result)
    return result


def sender_keys(customers: Ints, senders: Ints) -> Ints:
    keys = np.empty_like(senders)
    _sender_keys(customers, senders, keys)
    return keys


def are_settled_contacts(memory: Memory, customers: Ints, contacts: Ints, now: float) -> Flags:
    """Whether any of these customers has seen each on enough days, in mostly genuine traffic."""
    settled, today = np.zeros(len(contacts), np.bool_), days_of(np.array([now]))[0]
    _mark_settled(*memory, customers, contacts.copy(), today, settled)
    return settled


def remember(memory: Memory, rows: NDArray[Any], contacts: Ints) -> Ints:
    """Take in a summary's columns, and give the slots that changed."""
    bounds = bounds_of(rows["contacts"])
    batch = rows["customer"].copy(), rows["sender"].copy(), days_of(rows["time"]), bounds
    changed = np.empty(2 * (len(rows) + len(contacts)), np.int32)
    count = _remember(*memory, (*batch, contacts.copy()), rows["spam_alone"].copy(), changed)
    slots = np.sort(changed[:count])
    return slots[np.diff(slots, prepend=ABSENT) > 0].astype(np.int64)


@subroutine
def _key(customer: int, kind: int, digest: int) -> int:
    return combined(combined(customer, kind), digest)


@lean_kernel
def _sender_keys(customers: Ints, senders: Ints, keys: Ints) -> None:
    for place in range(len(keys)):
        keys[place] = _key(customers[place], _SENDER, senders[place])


@subroutine
def _prefetch_sender(
    keys: Ints, records: Records, customers: Ints, senders: Ints, place: int
) -> None:
    later = min(place + AHEAD, len(senders) - 1)
    prefetch_bucket(keys, records, _key(customers[later], _SENDER, senders[later]))


@subroutine
def _clean_days(keys: Ints, records: Records, key: int, day: int) -> int:
    slot = slot_of(keys, key)
    if slot == ABSENT or not is_clean(records[slot], day):
        return 0
    return days_before(records[slot], day)


@lean_kernel
def _look_up(
    keys: Ints, records: Records, reported: Ints, batch: Any, result: NDArray[np.uint8]
) -> None:
    customers, senders, days, bounds, contacts = batch
    for place in range(len(result)):
        _prefetch_sender(keys, records, customers, senders, place)
        if senders[place] == 0:
            continue
        customer, day = customers[place], days[place]
        sender = _key(customer, _SENDER, senders[place])
        seen, standing = _clean_days(keys, records, sender, day), Standing.NONE
        if seen >= KNOWN_DAYS:
            standing = Standing.SETTLED if seen >= SETTLED_DAYS else Standing.KNOWN
            for contact in contacts[bounds[place] : bounds[place + 1]]:
                if not _clean_days(keys, records, combined(sender, contact), day):
                    standing = Standing.NEW_CONTACT
            if _holds(reported, sender):
                standing = Standing.REPORTED
        elif _has_regulars(keys, records, customer, day):
            standing = Standing.NEW
            for contact in contacts[bounds[place] : bounds[place + 1]]:
                if _clean_days(keys, records, _key(customer, _CONTACT, contact), day) < KNOWN_DAYS:
                    standing = Standing.NEW_WITH_NEW_CONTACT
        result[place] = standing.value


@lean_kernel
def _mark_settled(
    keys: Ints, records: Records, customers: Ints, contacts: Ints, day: int, settled: Flags
) -> None:
    for place in range(len(contacts)):
        for customer in customers:
            key = _key(customer, _CONTACT, contacts[place])
            settled[place] |= _clean_days(keys, records, key, day) >= KNOWN_DAYS


@subroutine
def _has_regulars(keys: Ints, records: Records, customer: int, day: int) -> bool:
    """Being new means nothing until known senders have written on several days."""
    return _clean_days(keys, records, _key(customer, _CUSTOMER, 0), day) >= SETTLED_DAYS


@subroutine
def _holds(ordered: Ints, key: int) -> bool:
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ordered[middle] < key else (low, middle)
    return bool(low < len(ordered) and ordered[low] == key)


@lean_kernel
def _remember(keys: Ints, records: Records, batch: Any, spam: Flags, changed: Cells) -> int:
    customers, senders, days, bounds, contacts = batch
    count = 0
    for place in range(len(spam)):
        _prefetch_sender(keys, records, customers, senders, place)
        if senders[place] == 0:
            continue
        customer, day = customers[place], days[place]
        sender = _key(customer, _SENDER, senders[place])
        slot = changed[count] = note(keys, records, sender, day, spam[place])
        count += 1
        if days_seen(records[slot]) > KNOWN_DAYS and is_clean(records[slot], day + 1):
            changed[count] = note(keys, records, _key(customer, _CUSTOMER, 0), day, False)
            count += 1
        for contact in contacts[bounds[place] : bounds[place + 1]]:
            for key in (combined(sender, contact), _key(customer, _CONTACT, contact)):
                changed[count] = note(keys, records, key, day, spam[place])
                count += 1
    return count
