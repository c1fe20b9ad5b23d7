"""Bounds the rate at which verdicts are sampled."""

from dataclasses import dataclass


@dataclass
class Allowance:
    """Lets `burst` records through at once, and `per_second` on average."""

    burst: float
    per_second: float
    _spent: float = 0
    _updated: float = 0

    def take(self, wanted: int, now: float) -> int:
        self._spent = max(0, self._spent - self.per_second * (now - self._updated))
        count = min(wanted, int(self.burst - self._spent))
        self._spent, self._updated = self._spent + count, now
        return count
