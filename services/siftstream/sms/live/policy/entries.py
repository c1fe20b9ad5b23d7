"""A policy entry, and the order in which entries decide."""

import hashlib
import json
from typing import Literal

import msgspec

Action = Literal["allow", "block"]
Values = tuple[str, ...]

# The most selective first: an entry is looked up by the first that it has.
CONDITIONS = (
    *("sender", "domain", "number", "template", "pattern"),
    *("sender_prefix", "recipient_prefix", "country", "customer"),
)


class Entry(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """It matches a message that has, for each of its conditions, one of the values."""

    action: Action
    time: float = 0
    id: str = ""
    sender: Values = ()
    domain: Values = ()
    number: Values = ()
    template: Values = ()
    pattern: Values = ()
    sender_prefix: Values = ()
    recipient_prefix: Values = ()
    country: Values = ()
    customer: Values = ()
    # So many matching messages a minute pass before it applies.
    rate: int | None = None
    expires: float | None = None
    # The campaign that its template was taken from.
    campaign: int | None = None
    note: str = ""
    # What made it, such as a feed or an incident, and who.
    origin: str = ""
    by: str = ""

    @property
    def conditions(self) -> dict[str, Values]:
        return {name: values for name in CONDITIONS if (values := getattr(self, name))}

    @property
    def is_listing(self) -> bool:
        """Whether it is one sender on the allow or block list, for all or for a customer."""
        others = self.conditions.keys() - {"sender", "customer"}
        return len(self.sender) == 1 and not others and self.rate is None

    def identified(self) -> "Entry":
        """Entries with the same conditions and rate have one id, and so replace each other."""
        identity = json.dumps([self.conditions, self.rate]).encode()
        return msgspec.structs.replace(
            self, id=hashlib.blake2b(identity, digest_size=8).hexdigest()
        )

    def precedence(self) -> tuple[int, int, int, float, str]:
        """The least decides. Senders are forged, so no allow excuses blocked content."""
        blocks = self.action == "block"
        if blocks and (self.domain or self.number or self.template or self.pattern):
            step = 1
        else:
            step = 2 if self.sender else 3 if blocks else 4
        conditions = len(self.conditions) + (self.rate is not None)
        return step, -bool(self.customer), -conditions, -self.time, self.id
