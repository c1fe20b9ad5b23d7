"""Each customer's threshold and shadow mode."""

from collections.abc import Iterable, Sequence
from itertools import repeat

import msgspec
import numpy as np

from siftstream.sms.engine.compiled import Flags, Floats
from siftstream.sms.live.outcomes import boundary

# The name under which the whole deployment's shadow mode is kept.
EVERYONE = ""


class Terms(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    customer: str
    threshold: float | None = None
    shadow: bool = False


class Customers:
    def __init__(self, terms: Iterable[Terms] = ()) -> None:
        self.terms = {each.customer: each for each in terms}
        self.all_in_shadow = self.terms.pop(EVERYONE, Terms(EVERYONE)).shadow
        # Row 0 is for everyone else.
        rows = [Terms(EVERYONE), *self.terms.values()]
        self._rows = {each.customer: row for row, each in enumerate(rows)}
        self._shadow = np.array([each.shadow or self.all_in_shadow for each in rows])
        self._boundaries = np.array(
            [np.nan if each.threshold is None else boundary(each.threshold) for each in rows]
        )

    def terms_of(self, customer: str) -> Terms:
        default = Terms(customer, shadow=customer == EVERYONE and self.all_in_shadow)
        return self.terms.get(customer, default)

    def look_up(self, customers: Sequence[str], threshold: float) -> tuple[Floats, Flags]:
        """For each message, the log-odds from which it is spam, and whether it is in shadow."""
        if self.terms:
            rows = np.fromiter(map(self._rows.get, customers, repeat(0)), np.intp, len(customers))
        else:
            rows = np.zeros(len(customers), np.intp)
        own = self._boundaries[rows]
        return np.where(np.isnan(own), boundary(threshold), own), self._shadow[rows]
