"""Tells a few bad records from a release that crashes on a common kind of record."""

from collections import deque

from siftstream.errors import UserError

_JUDGED_CRASHES = 20


class CrashLimit:
    def __init__(self, share: float) -> None:
        self.records = 0
        self._share = share
        # How many records had been handled at each of the last crashes.
        self._crashes = deque[int](maxlen=_JUDGED_CRASHES)

    def count_crash(self) -> None:
        self._crashes.append(self.records)
        among = max(_JUDGED_CRASHES, self.records - self._crashes[0] + 1)
        if len(self._crashes) == _JUDGED_CRASHES and among * self._share < _JUDGED_CRASHES:
            raise UserError(
                f"{_JUDGED_CRASHES} of the last {among:,} records crashed, so the code is at "
                "fault; run another release, or raise --max-crash-share"
            )
