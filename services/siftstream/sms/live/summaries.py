"""What the stages behind the filter know of a batch: a few numbers a message, and no text."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from siftstream.formats import Format
from siftstream.sms.live.digests import read_names
from siftstream.sms.live.judge import Judgement
from siftstream.sms.live.messages import Messages

_SUMMARY = Format("sms-summary", 1)
_COUNT_BYTES = 4
# More links and numbers in one message tell nothing more.
_MOST_CONTACTS = 8

MESSAGE = np.dtype(
    [
        # `exact_digests` of the customer, and `read_names` of the sender and the recipient.
        ("customer", "<i8"),
        ("sender", "<i8"),
        ("recipient", "<i8"),
        # The record time, in seconds.
        ("time", "<u4"),
        # Whether `sender` is a phone number's digits, and not a name's digest.
        ("numeric", "?"),
        # What the filter takes it for, and would have without any history.
        ("spam", "?"),
        ("spam_alone", "?"),
        # How many of the summary's `contacts` are its own.
        ("contacts", "u1"),
    ]
)


class Summary(NamedTuple):
    messages: NDArray[Any]  # of MESSAGE
    # The finder's keys of links, mail domains and call-back numbers, in the messages' order.
    contacts: NDArray[np.int64]

    @classmethod
    def of(cls, messages: Messages, judgement: Judgement) -> "Summary":
        scores, rows = judgement.scores, np.empty(len(messages), MESSAGE)
        rows["customer"], rows["sender"] = scores.customers, scores.senders
        rows["recipient"] = read_names(messages.recipients).numbers
        rows["time"] = np.clip(messages.times, 0, np.iinfo(np.uint32).max)
        rows["numeric"], rows["spam"] = scores.numeric, judgement.spam
        rows["spam_alone"] = np.where(judgement.reasons, judgement.spam, scores.spam_alone)
        owners = messages.found.messages
        kept = np.arange(len(owners)) - np.searchsorted(owners, owners) < _MOST_CONTACTS
        rows["contacts"] = np.bincount(owners[kept], minlength=len(rows))
        return cls(rows, messages.found.keys[kept])

    @classmethod
    def joined(cls, summaries: Sequence["Summary"]) -> "Summary":
        return cls(*map(np.concatenate, zip(*summaries, strict=True)))

    def to_bytes(self) -> bytes:
        count = len(self.messages).to_bytes(_COUNT_BYTES, "little")
        return _SUMMARY.seal(
            count + self.messages.tobytes() + self.contacts.astype("<i8").tobytes()
        )

    @classmethod
    def from_bytes(cls, value: bytes) -> "Summary":
        payload = _SUMMARY.unseal(value)
        count = int.from_bytes(payload[:_COUNT_BYTES], "little")
        messages = np.frombuffer(payload, MESSAGE, count, _COUNT_BYTES)
        return cls(messages, np.frombuffer(payload, "<i8", offset=_COUNT_BYTES + messages.nbytes))
