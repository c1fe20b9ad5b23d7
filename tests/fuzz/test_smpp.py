"""Damaged streams of PDUs, from either side."""

import pytest

from siftstream.sms.gateways.smpp import metrics
from siftstream.sms.gateways.smpp.pdu import split
from siftstream.sms.gateways.smpp.session import Session
from siftstream.sms.gateways.smpp.settings import SmppSettings
from tests.sms.gateways.peers import DATA, DELIVER, MULTI, RESPONSE, bind, message, part, pdu, tlv
from tests.sms.gateways.prize_filter import BLOCKED_NUMBER, PrizeFilter
from tests.support.fuzzing import fuzz, mutations

SAR = tlv(0x20C, b"\0\1") + tlv(0x20E, b"\2") + tlv(0x20F, b"\1")
SAMPLES = [
    message(2, "a prize") + bind(3),
    part(2, "pri", 1, 2) + part(3, "ze", 2, 2),
    message(2, b"\6\x25\1\6\x24\1\1a\x1be", esm_class=0x40, tlvs=SAR),
    message(2, "привет 😀".encode("utf-16-be"), DATA, coding=8),
    message(2, "hello", MULTI, to=["1", BLOCKED_NUMBER]),
    message(2, b"", DELIVER, coding=10, tlvs=tlv(0x424, b"\x1b$B$3\x1b(B")),
    pdu(MULTI | RESPONSE, 2, b"id\0\0"),
]
WORDS = [b"\x1b", b"\x40", b"\xd8\x3d", b"\4\x24\0\1", b"\5\0\3\7\2\1"]


def exchange(stream, from_centre, judge):
    session = Session(SmppSettings())
    session.customer = "acme"
    turn = session.read(stream, from_centre)
    blocked = judge.screen.blocked(list(turn.messages), 0)
    session.refuse(turn, blocked)
    for sent in (b"".join(turn.onward), b"".join(turn.answers)):
        assert b"".join(each for _, each in split(sent)) == sent
    if not (blocked or turn.answers):
        assert b"".join(turn.onward) == stream[: turn.taken_bytes]
    if turn.error:
        raise turn.error


@pytest.mark.parametrize("from_centre", [False, True])
def test_a_stream_passes_whole_or_is_refused_and_never_fails_the_filter(from_centre):
    judge, unjudged = PrizeFilter(), metrics.UNJUDGED._value.get()
    fuzz(lambda stream: exchange(stream, from_centre, judge), SAMPLES, 4000, WORDS)
    judge.screen.record_incomplete(3600)
    assert metrics.UNJUDGED._value.get() == unjudged


def test_any_content_in_any_coding_is_judged():
    judge = PrizeFilter()
    contents = [b"\6\x25\1\6\x24\1\1a\x1be", b"\x1b$B$3\x1b(B", "привет 😀".encode("utf-16-be")]
    for number, content in enumerate(mutations(contents, 4000, WORDS)):
        options = {"coding": number % 256, "esm_class": 0x40 * (number // 256 % 2)}
        exchange(message(2, content, DATA, **options), False, judge)
        judge.screen.record_incomplete(3600)
        assert judge.records
        judge.records.clear()
