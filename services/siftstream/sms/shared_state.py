"""What every worker follows, as it is stored: corrections and published models."""

import json
from typing import Any

from siftstream.errors import Refused, UserError
from siftstream.formats import Format
from siftstream.kafka.topics import shared_topic
from siftstream.sms.live.corrections import Correction

CORRECTIONS = shared_topic("sms-corrections")

MAX_CORRECTIONS = 50_000
MAX_CORRECTION_LENGTH = 4000

# A correction is kept as its text, so that it outlives any model and any model format.
_CORRECTION = Format("sms-correction", 1)


def checked_correction(text: str, label: object, time: float) -> Correction:
    spelt = label.strip().lower() if isinstance(label, str) else None
    if spelt not in ("ham", "spam"):
        cause = "missing_field" if label is None else "invalid_field"
        raise Refused(cause, '`label` must be "ham" or "spam"')
    if len(text) > MAX_CORRECTION_LENGTH:
        raise Refused("too_large", f"a correction may have {MAX_CORRECTION_LENGTH:,} characters")
    return Correction(text, spelt == "spam", time)


def correction_record(correction: Correction) -> tuple[bytes, bytes]:
    fields = {"text": correction.text, "spam": correction.spam, "time": correction.time}
    return correction.id.encode(), _CORRECTION.seal(json.dumps(fields).encode())


def read_correction(value: bytes) -> Correction:
    return Correction(**unsealed(_CORRECTION, value, text=str, spam=bool, time=float))


def unsealed(kind: Format, value: bytes, **types: type) -> dict[str, Any]:
    try:
        fields = json.loads(kind.unseal(value))
        return {name: convert(fields[name]) for name, convert in types.items()}
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        raise UserError(f"a damaged {kind.kind} record") from error
