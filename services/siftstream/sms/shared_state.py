"""What every worker follows, as it is stored: corrections and published models."""

import json
import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from siftstream.errors import Refused, UserError
from siftstream.formats import Format
from siftstream.kafka.topics import shared_topic, state_topic
from siftstream.sms.live.corrections import Correction
from siftstream.sms.live.digests import exact_digests, read_names
from siftstream.sms.live.history import sender_keys
from siftstream.sms.live.memory import ENTRY
from siftstream.sms.live.messages import Messages, name_of

CORRECTIONS = shared_topic("sms-corrections")
# One stage keeps it as its state. A later page overrides an earlier one.
HISTORY = replace(state_topic("sms-history"), partitions=1)
HISTORY_PAGE = b"page/"

MAX_CORRECTIONS = 50_000
MAX_CORRECTION_LENGTH = 4000

# A correction is kept as its text, so that it outlives any model and any model format.
_CORRECTION = Format("sms-correction", 1)
# Release 0.1.0 did not store these.
_OPTIONAL_FIELDS: dict[str, Any] = {"senders": [], "handle": ""}
_HISTORY = Format("sms-history", 1)


def checked_correction(
    sightings: Sequence[Mapping[str, Any]], label: object, time: float
) -> Correction:
    """`sightings` are the fields of one message, from each who is known to have sent it."""
    spelt, text = label.strip().lower() if isinstance(label, str) else None, sightings[0]["text"]
    if spelt not in ("ham", "spam"):
        cause = "missing_field" if label is None else "invalid_field"
        raise Refused(cause, '`label` must be "ham" or "spam"')
    if len(text) > MAX_CORRECTION_LENGTH:
        raise Refused("too_large", f"a correction may have {MAX_CORRECTION_LENGTH:,} characters")
    senders: list[int] = []
    if signed := [fields for fields in sightings if name_of(fields.get("sender"))]:
        sent = Messages.of(signed)
        senders = sender_keys(
            exact_digests(sent.customers), read_names(sent.senders).digests
        ).tolist()
    return Correction(text, spelt == "spam", time, tuple(senders), secrets.token_hex(12)).after(
        None
    )


def correction_record(correction: Correction) -> tuple[bytes, bytes]:
    fields = {"text": correction.text, "spam": correction.spam, "time": correction.time}
    more = {"senders": correction.senders, "handle": correction.handle}
    return correction.id.encode(), _CORRECTION.seal(json.dumps(fields | more).encode())


def read_correction(value: bytes) -> Correction:
    return Correction(
        **unsealed(_CORRECTION, value, text=str, spam=bool, time=float, senders=_keys, handle=str)
    )


def _keys(stored: list[int]) -> tuple[int, ...]:
    return tuple(np.array(stored, np.int64).reshape(len(stored)).tolist())


def history_page(entries: NDArray[Any]) -> bytes:
    return _HISTORY.seal(entries.tobytes())


def read_history(value: bytes) -> NDArray[Any]:
    payload = _HISTORY.unseal(value)
    return np.frombuffer(payload, ENTRY, len(payload) // ENTRY.itemsize)


def unsealed(kind: Format, value: bytes, **types: Callable[[Any], Any]) -> dict[str, Any]:
    try:
        fields = _OPTIONAL_FIELDS | json.loads(kind.unseal(value))
        return {name: convert(fields[name]) for name, convert in types.items()}
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        raise UserError(f"a damaged {kind.kind} record") from error
