"""The messages of the last day, at 16 bytes each, so that a gateway's retry can be told."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

DIGEST_BYTES = 16
_HOUR = 3600
_HOURS_KEPT = 24
# A set takes six times the room, so it is merged into its hour's array at this size.
_LOOSE = 10_000
_DIGEST = np.dtype(f"S{DIGEST_BYTES}")


def hour_of(time: float) -> int:
    return int(time // _HOUR)


class Seen:
    """Digests by the hour in which they came. Each is kept for 24 to 25 hours."""

    def __init__(self) -> None:
        self._sorted: dict[int, NDArray[np.bytes_]] = {}
        self._loose: dict[int, set[bytes]] = {}

    def load(self, hour: int, pages: Iterable[bytes]) -> None:
        """Add digests that stand end to end."""
        new = np.sort(np.frombuffer(b"".join(pages), _DIGEST))
        old = self._sorted.get(hour, new[:0])
        self._sorted[hour] = np.insert(old, old.searchsorted(new), new)

    def admit(self, digests: Sequence[bytes], hour: int) -> list[bool]:
        """Remember these, and tell which are new."""
        wanted, known = np.array(digests, _DIGEST), np.zeros(len(digests), bool)
        for held in self._sorted.values():
            known |= held.take(held.searchsorted(wanted), mode="clip") == wanted
        loose, new = self._loose.setdefault(hour, set()), []
        for digest, is_known in zip(digests, known.tolist(), strict=True):
            new.append(not is_known and all(digest not in held for held in self._loose.values()))
            if new[-1]:
                loose.add(digest)
        for each in [h for h, held in self._loose.items() if h != hour or len(held) >= _LOOSE]:
            if held_loosely := self._loose.pop(each):
                self.load(each, held_loosely)
        return new

    def expire(self, hour: int) -> list[int]:
        """Forget the hours that ended a day or more before `hour` began, and name them."""
        old = [each for each in {*self._sorted, *self._loose} if each < hour - _HOURS_KEPT]
        for each in old:
            self._sorted.pop(each, None)
            self._loose.pop(each, None)
        return old
