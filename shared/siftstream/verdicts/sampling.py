"""For lanes that sample the filter's verdicts, which can come at 200,000 a second."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from siftstream.errors import Refused
from siftstream.runtime import Record, parse_object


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


def messages_at(
    records: Sequence[Record], places: Iterable[int]
) -> Iterator[tuple[Record, dict[str, Any]]]:
    """Parses only the chosen records, in their order, and leaves out those without a text."""
    for place in sorted(places):
        try:
            message = parse_object(records[place].value)
        except Refused:
            continue
        if type(message.get("text")) is str:
            yield records[place], message
