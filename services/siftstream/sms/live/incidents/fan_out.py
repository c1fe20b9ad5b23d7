"""For SIM farms: to how many strangers each ordinary number writes, and how much the same."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from siftstream.kernels.intrinsics import AHEAD
from siftstream.kernels.text import Cells, Ints, lean_kernel, subroutine
from siftstream.sms.engine.compiled import Flags
from siftstream.sms.live.digests import combined
from siftstream.sms.live.incidents.counters import (
    ABSENT,
    HOUR,
    SLOT,
    Table,
    fading,
    is_new,
    prefetch_bucket,
    prefetch_mark,
    slot_of,
    weakest_slot,
)
from siftstream.sms.live.incidents.sketches import likeness

SLOTS = 2**17
_TEXTS = 4
# The likeness of one text's variants, and of texts put together from the same phrases.
_SAME, _RELATED = 0.55, 0.3
# Strangers from which a sender of one text is a broadcaster, and one of several texts.
_LEAST, _LEAST_OF_SEVERAL = 4.5, 20
_REPEATED_SHARE = 0.7
# A person hears from others too.
_MOST_RECEIVED_SHARE = 0.25

# Its `count` is of strangers: recipients with whom it has exchanged no message.
SENDER = np.dtype(
    [
        *SLOT,
        ("number", "<i8"),
        ("contact", "<i8"),
        # Its latest different texts, the newest first.
        ("words", "<i8", (_TEXTS, 2)),
        # Messages to strangers that were the same as the last one, and related to any of `words`.
        ("same", "<f4"),
        ("repeated", "<f4"),
        ("received", "<f4"),
        ("first", "<u4"),
    ]
)


@lean_kernel
def count_strangers(
    senders: Table, pairs: Cells, last_pairs: Ints, rows: NDArray[Any], marks: Flags
) -> None:
    """Marks the messages that broadcasters sent to strangers.

    Under heavy traffic `pairs` soon forgets, so each slot's last is kept too: an alarm that keeps
    writing to its owner is no broadcaster.
    """
    for place in range(len(rows)):
        row, later = rows[place], rows[min(place + AHEAD, len(rows) - 1)]
        if later.personal:
            prefetch_bucket(senders, combined(later.recipient, 0))
            prefetch_bucket(senders, combined(later.sender, 0))
            prefetch_mark(pairs, _pair(later))
        if not row.personal:
            continue
        addressee = slot_of(senders, combined(row.recipient, 0))
        if addressee != ABSENT:
            senders[addressee].received += 1
        pair = _pair(row)
        if not is_new(pairs, pair):
            continue
        slot = _claim(senders, row.sender, row.time)
        if last_pairs[slot] != pair:
            sender, last_pairs[slot] = senders[slot], pair
            _add(sender, row)
            marks[place] = _broadcasts(sender, row.time)


@lean_kernel
def mark_broadcasters(senders: Table, now: int, marks: Flags) -> None:
    for slot in range(len(senders)):
        marks[slot] = senders[slot].count >= _LEAST and _broadcasts(senders[slot], now)


@lean_kernel
def mark_accomplices(senders: Table, leader: int, marks: Flags) -> None:
    """Those that send one of the leader's texts, or its link or number."""
    own = senders[leader]
    for place in range(len(senders)):
        other = senders[place]
        marks[place] = place == leader or (own.contact != 0 and own.contact == other.contact)
        least = _SAME if _keeps_to_one(own) or _keeps_to_one(other) else _RELATED
        for text in range(_TEXTS):
            marks[place] |= likeness(own.words[text], other.words[0]) >= least


@subroutine
def _pair(row: Any) -> int:
    return combined(min(row.sender, row.recipient), max(row.sender, row.recipient))


@subroutine
def _keeps_to_one(sender: Any) -> bool:
    return bool(sender.same >= _REPEATED_SHARE * sender.count)


@subroutine
def _broadcasts(sender: Any, now: int) -> bool:
    strangers = sender.count * fading(sender.time, now, HOUR)
    if sender.received > _MOST_RECEIVED_SHARE * sender.count:
        return False
    if strangers >= _LEAST_OF_SEVERAL:
        return bool(sender.repeated >= _REPEATED_SHARE * sender.count)
    return bool(strangers >= _LEAST and _keeps_to_one(sender))


@subroutine
def _claim(senders: Table, number: int, now: int) -> int:
    key = combined(number, 0)
    slot = slot_of(senders, key)
    if slot == ABSENT:
        slot = weakest_slot(senders, key, now)
        new = senders[slot]
        new.key, new.number, new.time, new.first, new.contact = key, number, now, now, 0
        new.count = new.same = new.repeated = new.received = 0
        for text in range(_TEXTS):
            new.words[text, 0] = new.words[text, 1] = 0
    return slot


@subroutine
def _add(sender: Any, row: Any) -> None:
    left, weight = fading(sender.time, row.time, HOUR), fading(row.time, sender.time, HOUR)
    last, best = _bring_forward(sender.words, row.words)
    if row.contact != 0:
        if row.contact == sender.contact:
            last = best = 1.0
        sender.contact = row.contact
    if sender.count * left < 1:
        sender.first = row.time
    sender.time = max(sender.time, row.time)
    sender.count = sender.count * left + weight
    sender.same = sender.same * left + weight * (last >= _SAME)
    sender.repeated = sender.repeated * left + weight * (best >= _RELATED)
    sender.received *= left


@subroutine
def _bring_forward(texts: Ints, words: Ints) -> tuple[float, float]:
    """Gives its likeness to the last text, and the greatest that was found."""
    rank = 0
    last = best = likeness(texts[0], words)
    while best < _SAME and rank < _TEXTS - 1:
        rank += 1
        best = max(best, likeness(texts[rank], words))
    for half in range(2):
        for text in range(rank, 0, -1):
            texts[text, half] = texts[text - 1, half]
        texts[0, half] = words[half]
    return last, best
