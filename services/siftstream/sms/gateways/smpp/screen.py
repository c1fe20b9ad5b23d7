"""Decides which of the messages that the proxy has just read are blocked."""

import itertools
import logging
import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from siftstream.errors import Unavailable
from siftstream.sms.gateways.smpp import metrics
from siftstream.sms.gateways.smpp.long_messages import LongMessage, LongMessages
from siftstream.sms.gateways.smpp.short_message import ShortMessage
from siftstream.sms.live.judge import Judgement
from siftstream.sms.live.messages import Messages
from siftstream.sms.live.parts import joined_text
from siftstream.sms.records import encoded

log = logging.getLogger(__name__)

Fields = dict[str, Any]
# The recipients that each message must not reach.
Blocked = dict[ShortMessage, set[str]]

_LOG_SECONDS = 60


class _Arrival(NamedTuple):
    message: ShortMessage
    number: int
    replaces: str | None


@dataclass
class _Parts:
    """The parts of one long message in one batch. They pass or are refused together."""

    long: LongMessage
    arrivals: list[_Arrival] = field(default_factory=list)
    # The record to judge, if the message is whole; and texts that count only if they are blocked.
    record: Fields | None = None
    trials: list[Fields] = field(default_factory=list)


class Screen:
    """`judge` records its verdicts. `try_out` leaves no trace."""

    def __init__(
        self,
        judge: Callable[[Messages, Sequence[bytes]], Judgement],
        try_out: Callable[[Messages], Judgement],
    ) -> None:
        self._judge, self._try_out = judge, try_out
        self._long_messages = LongMessages()
        self._logged = -math.inf

    def blocked(self, batch: Sequence[ShortMessage], now: float) -> Blocked:
        """If the filter fails, nothing is."""
        try:
            return self._blocked(batch, now)
        except Exception as error:
            self._note_unjudged(len(batch), error, now)
            return {}

    def record_incomplete(self, now: float) -> None:
        """Their parts have passed, but history and the operator must still see them."""
        incomplete = self._long_messages.expire(now)
        metrics.INCOMPLETE.inc(len(incomplete))
        records = [
            _long_record(long, joined_text(long.texts))
            | {"missing_parts": long.total - len(long.texts)}
            for long in incomplete
        ]
        try:
            for long in itertools.compress(incomplete, self._verdicts(records)):
                self._long_messages.distrust(long, now)
        except Exception as error:
            self._note_unjudged(len(records), error, now)

    def _blocked(self, batch: Sequence[ShortMessage], now: float) -> Blocked:
        whole = [(each, to) for each in batch if not each.part for to in each.recipients]
        records = [_record(each, to, each.text, each.binary) for each, to in whole]
        long = self._try_parts(self._gather_parts(batch, now))
        verdicts = self._verdicts(records + [record for _, record in long])
        blocked: Blocked = defaultdict(set)
        for message, recipient in itertools.compress(whole, verdicts):
            blocked[message].add(recipient)
        for parts, _ in reversed(list(itertools.compress(long, verdicts[len(whole) :]))):
            parts.long.mark_judged()
            for message, number, replaces in reversed(parts.arrivals):
                parts.long.take_back(number, message.text, replaces)
                blocked[message].update(_spellings(parts.long.recipient, message))
        return blocked

    def _gather_parts(self, batch: Sequence[ShortMessage], now: float) -> list[_Parts]:
        finished: list[_Parts] = []
        unfinished: dict[LongMessage, _Parts] = {}
        for message in batch:
            if not (part := message.part):
                continue
            for recipient in message.recipients:
                long = self._long_messages.find(message, part, recipient, now)
                parts = unfinished.setdefault(long, _Parts(long))
                replaces = long.put(part.number, message.text)
                parts.arrivals.append(_Arrival(message, part.number, replaces))
                if len(long.fresh) == long.total:
                    parts.record, *parts.trials = _readings(long)
                    long.mark_judged()
                    finished.append(unfinished.pop(long))
        for long, parts in unfinished.items():
            parts.trials = _readings(long) or [self._fragment(parts, now)]
        return [*finished, *unfinished.values()]

    def _fragment(self, parts: _Parts, now: float) -> Fields:
        text = joined_text({each.number: each.message.text for each in parts.arrivals})
        scored = self._long_messages.is_distrusted(parts.long, now)
        return _long_record(parts.long, text) | {"fragment": "scored" if scored else "unscored"}

    def _try_parts(self, gathered: Sequence[_Parts]) -> list[tuple[_Parts, Fields]]:
        """Those that get a verdict now, each with its record."""
        trials = [(parts, trial) for parts in gathered for trial in parts.trials]
        if trials:
            failed = self._try_out(_messages([trial for _, trial in trials])).blocked.tolist()
            for parts, trial in itertools.compress(trials, failed):
                parts.record = trial
        return [(parts, parts.record) for parts in gathered if parts.record]

    def _verdicts(self, records: Sequence[Fields]) -> list[bool]:
        if not records:
            return []
        bodies = [encoded(record).removesuffix(b"}") for record in records]
        blocked: list[bool] = self._judge(_messages(records), bodies).blocked.tolist()
        return blocked

    def _note_unjudged(self, count: int, error: Exception, now: float) -> None:
        metrics.UNJUDGED.inc(count)
        if now > self._logged + _LOG_SECONDS:
            self._logged = now
            if isinstance(error, Unavailable):
                log.warning("SMPP messages pass unjudged", extra={"cause": str(error)})
            else:
                log.error("SMPP messages pass unjudged: the filter failed", exc_info=error)


def _record(message: ShortMessage, recipient: str, text: str, binary: bool) -> Fields:
    record: Fields = {
        "text": text,
        "sender": message.sender,
        "recipient": recipient,
        "customer": message.customer,
        "gateway": "smpp",
    }
    if message.mobile_originated:
        record["mobile_originated"] = True
    if binary:
        record["binary"] = True
    return record


def _long_record(long: LongMessage, text: str) -> Fields:
    return _record(long.first, long.recipient, text, not long.has_text) | {"parts": long.total}


def _readings(long: LongMessage) -> list[Fields]:
    return [_long_record(long, text) for text in long.readings()]


def _messages(records: Sequence[Fields]) -> Messages:
    # The model may misjudge a fragment, so like a binary message it meets only the policy.
    unscored = ["binary" in record or record.get("fragment") == "unscored" for record in records]
    return Messages.of(records, time.time(), binary=unscored)


def _spellings(recipient: str, message: ShortMessage) -> list[str]:
    return [each for each in message.recipients if each.lstrip("+") == recipient.lstrip("+")]
