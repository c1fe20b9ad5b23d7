"""Keeps a partition's state within the budget while it is still being read from Kafka."""

import weakref
from collections import Counter
from typing import Any

import orjson

from siftstream.collections.budget import BUDGET
from siftstream.kafka.topics import MIB

_being_read: "weakref.WeakValueDictionary[int, BoundedState]" = weakref.WeakValueDictionary()


class BoundedState(dict[bytes, bytes]):
    """Past the budget, the largest collection keeps only its keys, which dropping it needs."""

    def __init__(self) -> None:
        self._sizes = Counter[bytes]()
        self._shed: set[bytes] = set()
        self._unchecked = 0
        _being_read[id(self)] = self

    def __setitem__(self, key: bytes, value: bytes) -> None:
        prefix = key.partition(b"\0")[0]
        value = b"" if prefix in self._shed else value
        super().__setitem__(key, value)
        self._sizes[prefix] += len(value)
        self._unchecked += len(value)
        if self._unchecked > min(MIB, BUDGET.held_limit):
            self._unchecked = 0
            self._shed_if_needed()

    def pop(self, key: bytes, default: Any = None, /) -> Any:
        if (value := super().pop(key, None)) is None:
            return default
        self._sizes[key.partition(b"\0")[0]] -= len(value)
        return value

    def finish(self) -> set[str]:
        """The names of the collections that were shed."""
        _being_read.pop(id(self), None)
        return set(map(orjson.loads, self._shed))

    def _shed_if_needed(self) -> None:
        totals = [sum(list(state._sizes.values())) for state in list(_being_read.values())]
        if sum(totals) <= BUDGET.restore_limit or self._sizes.total() < max(totals):
            return
        # The empty prefix is that of the partition's own keys.
        if largest := max(self._sizes, key=lambda prefix: self._sizes[prefix] * bool(prefix)):
            self._shed.add(largest)
            self._sizes[largest] = 0
            self.update({key: b"" for key in self if key.startswith(largest + b"\0")})
