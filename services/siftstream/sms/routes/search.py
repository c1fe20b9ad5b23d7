"""Turns an operator's question into a scan of the verdict topics."""

import json
import math
import re
import string
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from siftstream.errors import Refused
from siftstream.kafka.batches import BatchTest
from siftstream.runtime import Record
from siftstream.runtime.scanning import Search
from siftstream.sms.live.messages import name_of
from siftstream.sms.live.senders import are_one, sender_key, tail_of
from siftstream.sms.records import POLICY, SHADOW, parse_message
from siftstream.sms.routes.answers import Label
from siftstream.sms.routes.history import VERDICT_TOPICS
from siftstream.sms.routes.quoting import masked_texts
from siftstream.verdicts.masking import MASK
from siftstream.verdicts.topics import SMS_INLINE

_LOWER = bytes.maketrans(string.ascii_uppercase.encode(), string.ascii_lowercase.encode())
_INSIDE_NAMES = b" -()./"
# What every JSON writer leaves as it is.
_PLAIN_RUN = re.compile(r"[A-Za-z0-9 ()._:-]+")
_TELLING_BYTES = 3
_SPELT_LETTERS, _SOUGHT_WORDS = 6, 3


@dataclass(frozen=True)
class Filters:
    id: str | None = None
    sender: str | None = None
    recipient: str | None = None
    customer: str | None = None
    text: str | None = None
    verdict: Label | None = None
    policy: str | None = None
    shadow: Label | None = None
    since: float = 0
    until: float = math.inf
    region: str | None = None


def search_for(filters: Filters) -> Search:
    topics = [
        topic
        for name, topic in VERDICT_TOPICS.items()
        if filters.verdict is None or name == f"sms.{filters.verdict}" or topic == SMS_INLINE
    ]
    tests = _field_tests(filters)
    choose = partial(_choose, tests, filters.text) if tests or filters.text else list
    return Search(topics, filters.since, filters.until, sieve=_sieve(filters), choose=choose)


def _field_tests(filters: Filters) -> dict[str, Callable[[str], bool]]:
    exact = {"id": filters.id, "customer": filters.customer, "verdict": filters.verdict}
    exact |= {POLICY: filters.policy, SHADOW: filters.shadow}
    tests: dict[str, Callable[[str], bool]] = {
        field: wanted.__eq__ for field, wanted in exact.items() if wanted
    }
    for field, wanted in (("sender", filters.sender), ("recipient", filters.recipient)):
        if wanted:
            tests[field] = partial(_is_spelling, sender_key(wanted, filters.region), filters.region)
    return tests


def _is_spelling(key: str, region: str | None, name: str) -> bool:
    return are_one(key, sender_key(name, region), region)


def _choose(
    tests: dict[str, Callable[[str], bool]], text: str | None, records: list[Record]
) -> list[Record]:
    chosen: list[tuple[Record, dict[str, Any]]] = []
    for record in records:
        with suppress(Refused):
            fields = parse_message(record.value)
            if all(test(name_of(fields.get(field))) for field, test in tests.items()):
                chosen.append((record, fields))
    if text:
        # Only what a result would show can be found, or guesses would spell out a code.
        wanted, shown = _folded(text), masked_texts([fields for _, fields in chosen])
        chosen = [each for each, its in zip(chosen, shown, strict=True) if wanted in _folded(its)]
    return [record for record, _ in chosen]


def _folded(text: str) -> str:
    return " ".join(text.lower().split())


def _sieve(filters: Filters) -> BatchTest | None:
    """Only the most telling filter is tried on the bytes, folded no more than it needs."""
    if filters.id:
        return _has_value("id", filters.id)
    if filters.policy:
        return _has_value(POLICY, filters.policy)
    if name := filters.recipient or filters.sender:
        return _test_for([tail_of(sender_key(name, filters.region))], _squeezed)
    if filters.text:
        # A line break in the message is a letter in its JSON, so each word is sought by itself.
        words = sorted(filters.text.replace(MASK, " ").split(), key=len, reverse=True)
        return _test_for(words[:_SOUGHT_WORDS], _lowered)
    if filters.customer:
        return _has_value("customer", filters.customer)
    if filters.shadow:
        return _has_value(SHADOW, filters.shadow)
    return _has_value("verdict", filters.verdict) if filters.verdict else None


def _has_value(field: str, value: str) -> BatchTest:
    if not _PLAIN_RUN.fullmatch(value):
        return _test_for([value], bytes)
    return re.compile(rf'"{field}"\s*:\s*"?{re.escape(value)}["\s,}}]'.encode()).search


def _lowered(raw: bytes) -> bytes:
    return raw.translate(_LOWER)


def _squeezed(raw: bytes) -> bytes:
    return raw.translate(_LOWER, _INSIDE_NAMES)


def _test_for(wanted: list[str], fold: Callable[[bytes], bytes]) -> BatchTest:
    """A test that any JSON passes, if its strings hold all that is wanted."""
    tests = [_holds(each, fold) for each in wanted]

    def passes(raw: bytes) -> bool:
        folded = fold(raw)
        return all(test(folded) for test in tests)

    return passes


def _holds(wanted: str, fold: Callable[[bytes], bytes]) -> BatchTest:
    needle = max((fold(run.encode()) for run in _PLAIN_RUN.findall(wanted)), key=len, default=b"")
    if len(needle) >= _TELLING_BYTES or wanted.isascii():
        return lambda folded: needle in folded
    letters = max(re.findall(r"[^\x00-\x7f]+", wanted), key=len)[:_SPELT_LETTERS]
    return re.compile(b"".join(map(_spellings, letters))).search


def _spellings(letter: str) -> bytes:
    """In either case, as UTF-8 or as an escape."""
    cases = {letter, letter.lower(), letter.upper()}
    escapes = [json.dumps(case)[1:-1] for case in cases]
    forms = {*cases, *escapes, *(each.upper().replace("U", "u") for each in escapes)}
    return b"(?:%s)" % b"|".join(re.escape(form.encode(errors="replace")) for form in forms)
