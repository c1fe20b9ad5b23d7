"""On which days each sender, link and number was seen: a table of fixed size, keyed by digests.

It is set-associative, like a processor's cache. A key has a bucket of a few slots, and a new key
takes the slot of the entry that is least worth keeping, so a flood of strangers displaces only
other strangers.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from siftstream.kernels.intrinsics import AHEAD, prefetch
from siftstream.kernels.text import Ints, lean_kernel, subroutine, top_bits

Records: TypeAlias = NDArray[np.uint16]

DAY_SECONDS = 86_400
KEPT_DAYS = 180
# An entry keeps this many of the first days on which it was seen.
FIRST_DAYS = 5
ABSENT = -1

_BUCKET_BITS, _WAYS = 18, 8
SLOTS = _WAYS * 2**_BUCKET_BITS
# The columns of a record, after its first days, of which those still to come are 0. The last two
# are signed: the last day's ham less its spam, and the clean days before it less the others.
_LAST_DAY, _TALLY, _BALANCE = range(FIRST_DAYS, FIRST_DAYS + 3)
_COLUMNS = FIRST_DAYS + 3
_LARGEST_DAY, _LARGEST_TALLY = 2**16 - 1, 2**15 - 1
# So that no past, good or bad, outweighs this many days of the opposite.
_LARGEST_BALANCE = 5

# An entry as it is stored.
ENTRY = np.dtype([("slot", "<u4"), ("key", "<i8"), ("record", "<u2", _COLUMNS)])


class Memory(NamedTuple):
    keys: Ints
    records: Records

    @classmethod
    def empty(cls) -> "Memory":
        return cls(np.zeros(SLOTS, np.int64), np.zeros((SLOTS, _COLUMNS), np.uint16))

    def entries(self, slots: NDArray[np.integer]) -> NDArray[Any]:
        entries = np.empty(len(slots), ENTRY)
        entries["slot"], entries["key"] = slots, self.keys[slots]
        entries["record"] = self.records[slots]
        return entries

    def load(self, entries: NDArray[Any]) -> None:
        """Other threads may look keys up meanwhile."""
        slots = entries["slot"].astype(np.int64) % SLOTS
        _load(*self, slots, entries["key"].copy(), entries["record"].copy())

    def forget_old(self, today: int) -> int:
        """Gives how many entries had aged out."""
        held = np.flatnonzero(self.keys)
        old = held[self.records[held, _LAST_DAY] < today - KEPT_DAYS]
        self.keys[old] = 0
        return len(old)


def days_of(seconds: NDArray[Any]) -> Ints:
    """Days in UTC, counted from 1."""
    return np.asarray(np.clip(seconds // DAY_SECONDS + 1, 1, _LARGEST_DAY), np.int64)


@subroutine
def prefetch_bucket(keys: Ints, records: Records, key: int) -> None:
    first = _WAYS * top_bits(key, _BUCKET_BITS)
    for slot in (first, first + _WAYS // 2, first + _WAYS - 1):
        prefetch(keys, slot)
        prefetch(records, slot * _COLUMNS)


@subroutine
def slot_of(keys: Ints, key: int) -> int:
    first = _WAYS * top_bits(key, _BUCKET_BITS)
    for slot in range(first, first + _WAYS):
        if keys[slot] == key:
            return slot
    return ABSENT


@lean_kernel
def _load(keys: Ints, records: Records, slots: Ints, new_keys: Ints, new_records: Records) -> None:
    for entry in range(len(slots)):
        slot, later = slots[entry], slots[min(entry + AHEAD, len(slots) - 1)]
        prefetch(keys, later)
        prefetch(records, later * _COLUMNS)
        if keys[slot] != new_keys[entry]:
            # It may have aged out of another slot; and no key may show with another's record.
            earlier = slot_of(keys, new_keys[entry])
            if earlier != ABSENT:
                keys[earlier] = 0
            keys[slot] = 0
        for column in range(_COLUMNS):
            records[slot, column] = new_records[entry, column]
        keys[slot] = new_keys[entry]


@subroutine
def days_seen(record: Records) -> int:
    return days_before(record, record[_LAST_DAY] + 1)


@subroutine
def days_before(record: Records, day: int) -> int:
    """On how many earlier days it was seen, up to `FIRST_DAYS`; none once it has aged out."""
    count = 0
    for column in range(FIRST_DAYS):
        count += 0 < record[column] < day
    return count if day - record[_LAST_DAY] <= KEPT_DAYS else 0


@subroutine
def is_clean(record: Records, day: int) -> bool:
    """Whether most earlier days had more ham than spam. One odd day takes no trust away."""
    return _signed(record, _BALANCE) + (_last_vote(record) if record[_LAST_DAY] < day else 0) > 0


@subroutine
def _last_vote(record: Records) -> int:
    return 1 if _signed(record, _TALLY) > 0 else -1


@subroutine
def _signed(record: Records, column: int) -> int:
    return int(np.int64(np.int16(record[column])))


@subroutine
def _add(record: Records, column: int, amount: int, limit: int) -> None:
    record[column] = max(-limit, min(_signed(record, column) + amount, limit))


@subroutine
def note(keys: Ints, records: Records, key: int, day: int, spam: bool) -> int:
    """Count a message under a key, and give its slot."""
    slot = slot_of(keys, key)
    if slot == ABSENT:
        slot = _least_worth(keys, records, key)
    if keys[slot] != key or day - records[slot, _LAST_DAY] > KEPT_DAYS:
        keys[slot] = key
        records[slot] = 0
    if records[slot, _LAST_DAY] - day <= KEPT_DAYS:
        _count(records[slot], day, spam)
    return slot


@subroutine
def _least_worth(keys: Ints, records: Records, key: int) -> int:
    first = _WAYS * top_bits(key, _BUCKET_BITS)
    chosen, least = first, (_LARGEST_DAY, 0, 0)
    for slot in range(first, first + _WAYS):
        if keys[slot] == 0:
            return slot
        record = records[slot]
        worth = days_seen(record), np.int64(record[_LAST_DAY]), _signed(record, _TALLY)
        if worth < least:
            chosen, least = slot, worth  # type: ignore[assignment]
    return chosen


@subroutine
def _count(record: Records, day: int, spam: bool) -> None:
    """Days may come in any order, as they do from partitions with different backlogs."""
    is_first, vote = _insert_day(record, day), -1 if spam else 1
    if day > record[_LAST_DAY]:
        if record[_LAST_DAY]:
            _add(record, _BALANCE, _last_vote(record), _LARGEST_BALANCE)
        record[_LAST_DAY], record[_TALLY] = day, 0
    if day == record[_LAST_DAY]:
        _add(record, _TALLY, vote, _LARGEST_TALLY)
    elif is_first:
        _add(record, _BALANCE, vote, _LARGEST_BALANCE)


@subroutine
def _insert_day(record: Records, day: int) -> bool:
    """Whether it has just become one of the first days."""
    inserted = False
    for column in range(FIRST_DAYS):
        held = record[column]
        if held == day:
            break
        if held == 0 or held > day:
            record[column], day, inserted = day, held, True
    return inserted
