"""Kannel's requests are as Kannel 1.4.5 sent them; Jasmin's follow the source of 0.11."""

import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from siftstream.errors import UserError
from siftstream.sms.gateways.webhooks.forms import from_form, from_json, kannel_form, parse_form
from siftstream.sms.live.parts import joint_texts
from siftstream.sms.records import encoded

FIRST_OF_TWO = {"ref": 7, "index": 1, "total": 2}


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        (
            b"MessageSid=SM1&From=%2B1555&To=2&Body=caf%C3%A9+%26+co&NumMedia=0&token=hush",
            {"gateway": "twilio", "id": "SM1", "sender": "+1555", "recipient": "2"}
            | {"text": "café & co", "gateway_fields": {"NumMedia": "0"}},
        ),
        (b"MessageSid=SM1&Body=", {"gateway": "twilio", "id": "SM1", "text": ""}),
        (
            b"messageId=v&msisdn=1&text=a&api-key=k&concat-ref=7&concat-part=1&concat-total=2",
            {"gateway": "vonage", "id": "v", "sender": "1", "text": "a"}
            | {"part": FIRST_OF_TWO | {"ref": "7"}},
        ),
        (
            b"messageId=v&data=6869&udh=050003070201",
            {"gateway": "vonage", "id": "v", "text": "hi", "part": FIRST_OF_TWO},
        ),
        (b"content=%04%1F&binary=041f&coding=%08", {"gateway": "jasmin", "text": "П"}),
        (b"content=%04%1F&coding=8", {"gateway": "jasmin", "text": "П"}),
        (b"content=%04%1F&coding=%18", {"gateway": "jasmin", "text": "П"}),
        (b"binary=636166e9&coding=%03", {"gateway": "jasmin", "text": "café"}),
        (b"content=%015+or+%1Be6&coding=%00", {"gateway": "jasmin", "text": "£5 or €6"}),
        (b"content=a%40b_c+%245&coding=0", {"gateway": "jasmin", "text": "a@b_c $5"}),
        (
            b"binary=060804000702016869",
            {"gateway": "jasmin", "text": "hi", "part": FIRST_OF_TWO},
        ),
        (
            b"binary=0b05040b8423f000030702016869",
            {"gateway": "jasmin", "text": "hi", "part": FIRST_OF_TWO},
        ),
        (b"binary=032401011b53", {"gateway": "jasmin", "text": "Ş"}),
        (b"binary=0605040b8423f0041f&coding=8", {"gateway": "jasmin", "text": "П"}),
        (b"binary=041f04400438&coding=8", {"gateway": "jasmin", "text": "При"}),
        (b"id=j&message_status=DELIVRD&level=2&text=hi", None),
        (b"MessageSid=SM1&MessageStatus=delivered&SmsStatus=delivered", None),
        (b"messageId=v&msisdn=1&status=delivered&err-code=0", None),
        (
            b"id=k&from=%2B44&to=1&text=Win+%C2%A35++now&coding=0&charset=UTF-8&udh=",
            {"gateway": "kannel", "id": "k", "sender": "+44", "recipient": "1"}
            | {"text": "Win £5  now"},
        ),
        (b"text=%04%1F%00+%00A&coding=2&charset=UTF-16BE", {"gateway": "kannel", "text": "П A"}),
        (b"text=%80&charset=WINDOWS-1252", {"gateway": "kannel", "text": "€"}),
        (
            b"text=second%FF&coding=1&charset=8-BIT&udh=%05%00%03%07%02%01",
            {"gateway": "kannel", "text": "secondÿ", "part": FIRST_OF_TWO},
        ),
        (
            b"text=a&udh=0B05040B8423F00003070201",
            {"gateway": "kannel", "text": "a", "part": FIRST_OF_TWO},
        ),
    ],
)
def test_forms(form, expected):
    assert from_form(parse_form(form)).record == expected


@pytest.mark.parametrize("header", ["%05%00%03%07%02%01", "050003070201"])
def test_kannel_posts_the_bare_message(header):
    headers = {"content-type": 'text/plain; charset="UTF-16BE"', "x-kannel-udh": header}
    fields = from_form(kannel_form(headers | {"x-kannel-from": "+44"}, b"\x04\x1f\x00+")).record
    assert fields == {"gateway": "kannel", "sender": "+44", "text": "П+", "part": FIRST_OF_TWO}


def test_an_emoji_cut_between_parts_is_whole_again():
    halves = [b"text=%D8%3D&coding=2&udh=050003070201", b"text=%DE%00&coding=2&udh=050003070202"]
    records = [json.loads(encoded(from_form(parse_form(half)).record)) for half in halves]
    assert joint_texts(records) == ["😀", "😀"]


def test_vonages_messages_api():
    common = {"message_uuid": "u", "from": "1", "to": "2", "channel": "mms"}
    picture = {"message_type": "image", "image": {"url": "https://a.example", "caption": "Look"}}
    assert from_json(common | picture).record == {
        "id": "u",
        "sender": "1",
        "recipient": "2",
        "text": "Look",
        "gateway": "vonage",
        "gateway_fields": {"channel": "mms"} | picture,
    }
    assert from_json(common | {"message_type": "audio", "audio": {}}).record["text"] == ""
    assert from_json(common | {"status": "delivered"}) == ("vonage", None)


def test_our_own_records_are_no_gateways():
    assert from_json({"text": "a", "content": "b", "messageId": 1}) is None
    assert from_json({"text": "a", "sender": "1", "msisdn": "1", "messageId": 1}) is None


NAMES = "Body messageId text data udh concat-ref concat-part content binary coding charset from"


@settings(derandomize=True, deadline=None)
@given(st.dictionaries(st.sampled_from(NAMES.split()), st.binary(max_size=9)))
def test_any_form_is_a_message_or_a_clear_refusal(form):
    with contextlib.suppress(UserError):
        assert isinstance(json.loads(encoded(from_form(form).record))["text"], str)
