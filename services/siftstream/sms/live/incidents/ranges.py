"""For SMS pumping: how many different numbers a customer writes to in each range."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from siftstream.kernels.intrinsics import AHEAD
from siftstream.kernels.text import Cells, Ints, lean_kernel, subroutine
from siftstream.sms.engine.compiled import Floats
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

SLOTS = 2**19
# `usual` is the same count as `count`, fading over a week.
RANGE = np.dtype([*SLOT, ("usual", "<f4"), ("first", "<u4")])
_WEEK = 7 * 24 * HOUR

# The numbers in a range; a destination shares its first three digits, and a network its first five.
BLOCK, _NEIGHBOURHOOD, AREA = 10**4, 10**5, 10**6
# Recipients from which a range is under attack, and the share of that from which it is watched.
LEAST_IN_A_BLOCK, LEAST_IN_A_WIDER_RANGE = 60, 150
_WATCHED = 0.5
# The share of a destination's traffic from which one range has most of it.
_MOST = 0.8
# Satellite and international networks, and international premium rate.
_NON_GEOGRAPHIC, _LEAST_INTERNATIONAL = (870, 881, 882, 883, 979), 10**10
_LEAST_ELSEWHERE, _LEAST_HISTORY_SECONDS = 100, 600
# What keeps keys apart.
_ALL, _BLOCKS, _SENDERS, _DESTINATIONS = -1, -2, -3, -4
# A number counts once in this time.
_EPOCH = 6 * HOUR


@lean_kernel
def count_recipients(
    ranges: Table, seen: Cells, rows: NDArray[Any], widths: Ints, counts: Floats
) -> None:
    """For a message into a suspect range, gives the width of that range and its recipients."""
    for place in range(len(rows)):
        row, later = rows[place], rows[min(place + AHEAD, len(rows) - 1)]
        prefetch_mark(seen, _visit(later))
        prefetch_bucket(ranges, _key(later.customer, BLOCK, later.recipient))
        prefetch_bucket(ranges, _key(_SENDERS, BLOCK, later.sender))
        customer, number, now = row.customer, row.recipient, int(np.int64(row.time))
        if not is_new(seen, _visit(row)):
            continue
        if row.personal:
            _add(ranges, _key(_SENDERS, BLOCK, row.sender), now)
            _add(ranges, _key(_SENDERS, AREA, row.sender), now)
        width = _destination_width(number)
        block = _add(ranges, _key(customer, BLOCK, number), now)
        nearby = _add(ranges, _key(customer, _NEIGHBOURHOOD, number), now)[0]
        area = _add(ranges, _key(customer, AREA, number), now)
        wide = combined(customer, _DESTINATIONS)
        destination = _add(ranges, _key(wide, width, number), now)
        total = _add(ranges, combined(customer, _ALL), now)
        if block[0] < 1.5:
            _add(ranges, combined(customer, _BLOCKS), now)
        # A pool of ordinary numbers is one source.
        source = combined(customer, 0 if row.personal else row.sender)
        route = _add(ranges, _key(source, width, number), now)
        own = _add(ranges, combined(source, _ALL), now)

        least = _WATCHED * LEAST_IN_A_WIDER_RANGE
        if route[0] >= least and _is_unusual(route, own, number, width):
            widths[place], counts[place] = width, route[0]
        most = _MOST * destination[0]
        if _is_unusual(destination, total, number, width):
            # A new sender's own customers would be spread over the country's networks.
            network = _add(ranges, _key(wide, width // 100, number), now)[0]
            if network >= max(least, most):
                widths[place], counts[place] = width // 100, network
        is_alone = area[0] >= most and total[0] - destination[0] >= _LEAST_ELSEWHERE
        if area[0] >= least and is_alone and _is_suspect(ranges, area, AREA, number, now):
            widths[place], counts[place] = AREA, area[0]
        # The narrowest range names the attack, unless only a wider one has enough yet.
        is_wider = counts[place] >= LEAST_IN_A_WIDER_RANGE and block[0] < LEAST_IN_A_BLOCK
        if block[0] >= _WATCHED * LEAST_IN_A_BLOCK and not is_wider:
            blocks = max(100, _count(ranges, combined(customer, _BLOCKS), now))
            is_dense = block[0] >= max((nearby - block[0]) / 3, 5 * (total[0] - nearby) / blocks)
            if is_dense and _is_suspect(ranges, block, BLOCK, number, now):
                widths[place], counts[place] = BLOCK, block[0]


@subroutine
def _visit(row: Any) -> int:
    return combined(combined(row.customer, int(np.int64(row.time)) // _EPOCH), row.recipient)


@subroutine
def _destination_width(number: int) -> int:
    width = 1
    while number >= 1000 * width:
        width *= 10
    return width


@subroutine
def _is_suspect(ranges: Table, held: Any, width: int, number: int, now: int) -> bool:
    """Neither a range that the customer always writes to, nor one whose numbers write too."""
    count, usual, _ = held
    return bool(
        usual <= 6 * count and 20 * _count(ranges, _key(_SENDERS, width, number), now) < count
    )


@subroutine
def _is_unusual(route: Any, source: Any, number: int, width: int) -> bool:
    """Whether a destination is new to a source or customer that has a past."""
    (count, usual, first), (all_count, all_usual, began) = route, source
    if usual > 2 * count:
        return False
    if number >= _LEAST_INTERNATIONAL and number // width in _NON_GEOGRAPHIC:
        return True
    has_past = first - began >= _LEAST_HISTORY_SECONDS or all_usual > 6 * all_count
    return bool(has_past and all_usual - usual >= _LEAST_ELSEWHERE)


@subroutine
def _key(owner: int, width: int, number: int) -> int:
    return combined(owner + width, number // width)


@subroutine
def _count(ranges: Table, key: int, now: int) -> float:
    slot = slot_of(ranges, key)
    return 0.0 if slot == ABSENT else ranges[slot].count * fading(ranges[slot].time, now, HOUR)


@subroutine
def _add(ranges: Table, key: int, now: int) -> tuple[float, float, int]:
    """Gives the new `count` and `usual`, and `first`."""
    slot = slot_of(ranges, key)
    if slot == ABSENT:
        slot = weakest_slot(ranges, key, now)
        new = ranges[slot]
        new.key, new.time, new.first, new.count, new.usual = key, now, now, 0, 0
    held = ranges[slot]
    held.count = held.count * fading(held.time, now, HOUR) + fading(now, held.time, HOUR)
    held.usual = held.usual * fading(held.time, now, _WEEK) + 1
    held.time, held.first = max(np.int64(held.time), now), min(np.int64(held.first), now)
    return held.count, held.usual, int(np.int64(held.first))
