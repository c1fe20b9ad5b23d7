"""Drops gateways' retries, and puts all else that came by HTTP on `sms.inbound`."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from siftstream.formats import Format
from siftstream.kafka.topics import state_topic, work_topic
from siftstream.runtime import Forwarded, Output, Processor
from siftstream.sms import metrics
from siftstream.sms.live.seen import DIGEST_BYTES, Seen, hour_of
from siftstream.sms.records import members, parse_message
from siftstream.sms.topics import SMS_INBOUND

SUBMITTED, SEEN = work_topic("sms-gateways"), state_topic("sms-gateways")

# A state record is a page of digests, under `HOUR/NUMBER`. An hour's last page grows until full.
_PAGE = Format("sms-seen", 1)
_PAGE_BYTES = 64 * DIGEST_BYTES
_IDENTITY = ("gateway", "sender", "recipient", "text", "part")
_encode = json.JSONEncoder(sort_keys=True).encode


def submission(fields: Mapping[str, Any], value: bytes) -> tuple[str, bytes | None, bytes]:
    """A record's route, key and value. A retry takes the same route, as does a conversation."""
    given = fields.get("id")
    if isinstance(given, float):
        # A long number has lost digits in parsing, and two of them must not pass for one id.
        given = dict(members(value.decode()))["id"].partition(":")[2].strip()
    key = None if given in (None, "") else str(given).encode(errors="backslashreplace")
    ends = fields.get("sender"), fields.get("recipient")
    return (_listed(ends) if any(ends) else digest(key or b"", fields).hex()), key, value


def digest(key: bytes, fields: Mapping[str, Any]) -> bytes:
    """A different message under an id that was used before is no retry, and must not be lost."""
    identity = _listed([key.hex(), *map(fields.get, _IDENTITY)])
    return hashlib.blake2b(identity.encode(), digest_size=DIGEST_BYTES).digest()


def _listed(values: Sequence[object]) -> str:
    """As `json.dumps` spells a list, which stored digests rely on; that is slow to set up."""
    spelt = ", ".join(["null" if value is None else _encode(value) for value in values])
    return f"[{spelt}]"


class Retries(Processor):
    def restore(self, state: dict[bytes, bytes]) -> None:
        pages: dict[int, dict[int, bytes]] = defaultdict(dict)
        for key, value in state.items():
            hour, number = map(int, key.split(b"/"))
            pages[hour][number] = _PAGE.unseal(value)
        self._seen = Seen()
        self._last_pages = {hour: max(held.items()) for hour, held in pages.items()}
        for hour, held in pages.items():
            self._seen.load(hour, held.values())

    def process(self, records: Sequence[Forwarded], out: Output) -> None:
        # Record time, so that a backlog forgets nothing early.
        hours = [hour_of(min(record.timestamp / 1000, out.now)) for record in records]
        for hour in self._seen.expire(min(hours)):
            for number in range(self._last_pages.pop(hour, (-1,))[0] + 1):
                out.put(b"%d/%d" % (hour, number), None)
        digests = [digest(r.key, parse_message(r.value)) for r in records if r.key is not None]
        are_new = self._seen.admit(digests, max(hours))
        answers = iter(are_new)
        for record in records:
            if record.key is None or next(answers):
                out.emit(SMS_INBOUND, record.key, record.value)
        new = [each for each, is_new in zip(digests, are_new, strict=True) if is_new]
        if new:
            self._store(max(hours), b"".join(new), out)
        out.on_commit(partial(metrics.RETRIES.inc, len(digests) - len(new)))

    def _store(self, hour: int, digests: bytes, out: Output) -> None:
        first, begun = self._last_pages.get(hour, (0, b""))
        digests = begun + digests
        for number, start in enumerate(range(0, len(digests), _PAGE_BYTES), first):
            page = digests[start : start + _PAGE_BYTES]
            out.put(b"%d/%d" % (hour, number), _PAGE.seal(page))
            self._last_pages[hour] = number, page
