"""What the filter tells the detector of a batch: who wrote to whom, and one message in eight."""

from functools import cached_property
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from siftstream.formats import Format
from siftstream.formats.packing import pack, unpacked
from siftstream.kernels.text import bounds_of
from siftstream.sms.engine.compiled import Flags
from siftstream.sms.live.incidents.sketches import sketches_of
from siftstream.sms.live.messages import Messages
from siftstream.sms.live.summaries import Summary

_FORMAT = Format("sms-observations", 1)
# Anything shorter is a short code.
LEAST_NUMBER = 10**7
_QUOTED_CHARACTERS = 320
_SCATTER = np.uint64(0x9E3779B97F4A7C15)

ROW = np.dtype(
    [
        # As in a summary.
        ("customer", "<i8"),
        ("sender", "<i8"),
        ("recipient", "<i8"),
        # The key of its first link or call-back number, or 0.
        ("contact", "<i8"),
        # The sketch of its text, if it is `personal`.
        ("words", "<i8", 2),
        ("time", "<u4"),
        # Whether the sender is an ordinary number that history has not settled.
        ("personal", "?"),
        ("quoted", "?"),
    ]
)


class Quote(NamedTuple):
    text: str
    sender: str
    recipient: str
    customer: str


class _Stored(msgspec.Struct, array_like=True):
    rows: bytes
    # The quotes' fields as one text, and the length of each.
    quotes: bytes
    lengths: bytes


def observations_of(messages: Messages, summary: Summary, settled: Flags) -> bytes:
    source, rows = summary.messages, np.zeros(len(messages), ROW)
    for name in ("customer", "sender", "recipient", "time"):
        rows[name] = source[name]
    has_contact = source["contacts"] > 0
    rows["contact"][has_contact] = summary.contacts[bounds_of(source["contacts"])[:-1][has_contact]]
    personal = source["numeric"] & (source["sender"] >= LEAST_NUMBER) & ~settled
    rows["personal"] = personal
    rows["words"] = sketches_of(messages.texts, personal)
    lots = (source["recipient"] + np.arange(len(rows)) ** 2).view(np.uint64) * _SCATTER
    is_addressed = source["recipient"] >= LEAST_NUMBER
    rows["quoted"] = (lots >> np.uint64(61) == 0) & is_addressed
    columns = messages.texts, messages.senders, messages.recipients, messages.customers
    places = np.flatnonzero(rows["quoted"]).tolist()
    fields = [column[place][:_QUOTED_CHARACTERS] for place in places for column in columns]
    lengths = np.fromiter(map(len, fields), "<u2", len(fields))
    kept = rows if is_addressed.all() else rows[is_addressed]
    quotes = "".join(fields).encode(errors="replace")
    return pack(_FORMAT, _Stored(kept.tobytes(), quotes, lengths.tobytes()))


class Observations:
    """Some batches, in order. Their quotes are decoded only if one is asked for."""

    def __init__(self, values: list[bytes]) -> None:
        self._parts = []
        for value in values:
            with unpacked(_FORMAT, value, _Stored) as stored:
                self._parts.append(stored)
        self.rows: NDArray[Any] = np.frombuffer(bytearray().join(p.rows for p in self._parts), ROW)

    def quotes(self, places: NDArray[np.intp], most: int) -> list[Quote]:
        """The last that are quoted among these rows."""
        chosen = places[self.rows["quoted"][places]][-most:]
        if not len(chosen):
            return []
        quoted, text, bounds = self._decoded
        starts = (len(Quote._fields) * quoted.searchsorted(chosen)).tolist()
        return [
            Quote(*(text[bounds[n] : bounds[n + 1]] for n in range(at, at + len(Quote._fields))))
            for at in starts
        ]

    @cached_property
    def _decoded(self) -> tuple[NDArray[np.intp], str, NDArray[np.int64]]:
        lengths = np.frombuffer(b"".join(part.lengths for part in self._parts), "<u2")
        text = b"".join(part.quotes for part in self._parts).decode()
        return np.flatnonzero(self.rows["quoted"]), text, bounds_of(lengths)
