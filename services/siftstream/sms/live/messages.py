"""A batch of messages by columns, so that whatever is worked out of it is worked out once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from siftstream.kernels.text import Texts
from siftstream.sms.engine.compiled import Flags, Floats
from siftstream.verdicts.indicators import Found, find


class Message(msgspec.Struct, gc=False):
    """The fields of a record that the filter reads. The names may be any JSON value."""

    text: str
    sender: Any = ""
    recipient: Any = ""
    customer: Any = ""

    @classmethod
    def of(cls, fields: Mapping[str, Any], text: str) -> "Message":
        return cls(text, fields.get("sender"), fields.get("recipient"), fields.get("customer"))


@dataclass(frozen=True, eq=False)
class Messages:
    """Names stand as they were written, and are empty where a message has none."""

    texts: Sequence[str]
    senders: Sequence[str]
    recipients: Sequence[str]
    customers: Sequence[str]
    # Record times, in seconds.
    times: Floats
    # A binary message has no text to score, and meets only the policy.
    binary: Flags

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def found(self) -> Found:
        """The links, e-mail addresses and call-back numbers in the texts."""
        # Python 3.11's `cached_property` would make all threads wait for one batch's search.
        cache: dict[str, Found] = vars(self)
        if "found" not in cache:
            cache["found"] = find(self.texts)
        return cache["found"]

    def take(self, places: Sequence[int]) -> "Messages":
        names = self.texts, self.senders, self.recipients, self.customers
        texts, senders, recipients, customers = ([each[n] for n in places] for each in names)
        return Messages(
            texts, senders, recipients, customers, self.times.take(places), self.binary.take(places)
        )

    @classmethod
    def of(
        cls,
        records: Sequence[Mapping[str, Any]],
        times: ArrayLike = 0,
        texts: Sequence[str] | None = None,
        binary: ArrayLike = False,
    ) -> "Messages":
        """One time may stand for all. `texts` replace the records' own, as for joined parts."""
        texts = [fields["text"] for fields in records] if texts is None else texts
        return cls.by_columns(list(map(Message.of, records, texts)), times, binary)

    @classmethod
    def by_columns(
        cls, messages: Sequence[Message], times: ArrayLike, binary: ArrayLike = False
    ) -> "Messages":
        return cls(
            Texts([message.text for message in messages]),
            _names([message.sender for message in messages]),
            _names([message.recipient for message in messages]),
            _names([message.customer for message in messages]),
            np.full(len(messages), times, np.float64),
            np.full(len(messages), binary, np.bool_),
        )

    @classmethod
    def of_texts(cls, texts: Iterable[str]) -> "Messages":
        return cls.of([{"text": text} for text in texts])

    @classmethod
    def joined(cls, batches: Sequence["Messages"]) -> "Messages":
        return cls(
            Texts(chain.from_iterable(batch.texts for batch in batches)),
            list(chain.from_iterable(batch.senders for batch in batches)),
            list(chain.from_iterable(batch.recipients for batch in batches)),
            list(chain.from_iterable(batch.customers for batch in batches)),
            np.concatenate([batch.times for batch in batches]),
            np.concatenate([batch.binary for batch in batches]),
        )


def name_of(value: object) -> str:
    """A sender, recipient or customer as text: 7 and "7" are one name."""
    return str(value) if type(value) in (str, int) else ""


def _names(values: list[Any]) -> list[str]:
    return values if set(map(type, values)) == {str} else list(map(name_of, values))
