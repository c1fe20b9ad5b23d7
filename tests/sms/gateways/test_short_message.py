import pytest
from smpplib import gsm

from siftstream.sms.gateways.smpp import short_message
from siftstream.sms.gateways.smpp.pdu import BadPdu
from siftstream.sms.gateways.user_data import GSM
from tests.sms.gateways.peers import DATA, DELIVER, MULTI, header, message, pdu, tlv

UCS2 = "Привет 😀".encode("utf-16-be")
SAR = tlv(0x20C, b"\1\2") + tlv(0x20E, b"\3") + tlv(0x20F, b"\2")


def read(packet, from_centre=False):
    return short_message.read(header(packet)[0], packet, "acme", from_centre, GSM)


@pytest.mark.parametrize(
    ("content", "options", "text", "part"),
    [
        (gsm.gsm_encode("£5 or €6 [ä] a@b_c"), {}, "£5 or €6 [ä] a@b_c", None),
        (b"a\x1bqb\x1b", {}, "aqb", None),
        (b"caf\xe9 a@b", {}, "café a@b", None),
        (b"a@b_c", {"coding": 1}, "a@b_c", None),
        (b"\x01", {"coding": 0xF1}, "£", None),
        (UCS2, {"coding": 8}, "Привет 😀", None),
        (UCS2 + b"x", {"coding": 0x18}, "Привет 😀", None),
        (UCS2, {"coding": 0xE0}, "Привет 😀", None),
        (b"\xbf", {"coding": 6}, "П", None),
        (b"\3\x24\1\1\x1bS\x1bg", {"esm_class": 0x40}, "Şğ", None),
        (b"\3\x25\1\1\x07\x1c", {"esm_class": 0x40}, "ıŞ", None),
        (b"\3\x25\1\6\x15", {"esm_class": 0x40}, "क", None),
        (b"\3\x25\1\xffA", {"esm_class": 0x40}, "A", None),
        (b"\x0c\5\4abcd\x08\4\1\2\3\2hi", {"esm_class": 0x43}, "hi", (258, 2, 3)),
        (b"\5\0\3\7\2\3hi", {"esm_class": 0x40}, "hi", None),
        (b"hello", {"esm_class": 0x40}, "hello", None),
        (b"hi", {"tlvs": SAR}, "hi", (258, 2, 3)),
        (b"", {"tlvs": tlv(0x1400, b"x") + tlv(0x424, b"y" * 999)}, "y" * 999, None),
        (b"a", {"tlvs": tlv(0x424, b"b") + tlv(0x424, b"c") + b"\0"}, "abc", None),
        (b"\5\0\3\7\2\1hi", {"command": DATA, "esm_class": 0x40}, "hi", (7, 1, 2)),
        (b"hi", {"command": MULTI, "to": ["1", "2"]}, "hi", None),
    ],
)
def test_text_and_part(content, options, text, part):
    found = read(message(1, content, **options))
    assert (found.text, found.part, found.binary) == (text, part, False)


@pytest.mark.parametrize("coding", [2, 4, 0x15, 0xF6])
def test_binary(coding):
    assert read(message(1, b"\xff\0", coding=coding)).binary


@pytest.mark.parametrize("options", [{"esm_class": 4}, {"tlvs": tlv(0x1E, b"1\0")}])
def test_only_the_centre_can_send_a_receipt(options):
    assert read(message(1, "prize", DELIVER, **options), from_centre=True) is None
    assert read(message(1, "prize", **options)).text == "prize"


def test_a_message_that_is_cut_short_is_refused():
    whole = message(1, "hello")
    for length in range(16, len(whole)):
        with pytest.raises(BadPdu):
            read(pdu(4, 1, whole[16:length]))
