import pytest

from siftstream.errors import UserError
from tests.sms.policy.entries import entries, judge_with, rulings

BRITISH = ["+442079460001", "+44 (0)20 7946-0001", "00442079460001", "442079460001", "02079460001"]
COPIED = [
    "\u202a+44 20 7946 0001\u202c",
    "+44‑20–7946−0001",
    "+٤٤٢٠٧٩٤٦٠٠٠١",
    "\u200e+442079460001\u200f",
]
AMERICAN = ["+1 202 555 0123", "(202) 555-0123", "12025550123", "202.555.0123", 2025550123]
PARCEL = "Ana, your parcel is on hold. Pay the £2 redelivery fee now at https://fee1.example/pay"


@pytest.mark.parametrize(
    ("spellings", "region"),
    [
        ([*BRITISH, *COPIED], None),
        (BRITISH, "GB"),
        (AMERICAN, "US"),
        (["+1 202 555 0123", "(202) 555-0123", "12025550123"], None),
        (["+65 8123 4567", "6581234567"], None),
        (["+447700900123", "\u200e+447700900123\u200f", "whatsapp:+447700900123"], None),
        (["62442", 62442, " 624-42", "６２４４２"], None),
        (["Shady Loans", "SHADY  LOANS ", "SHADYLOANS"], None),
        (["\u200fPrizeCo", "PrizeCo"], None),
        (["VM-LOANZZ", "AD-LOANZZ", "VM-LOANZZ-P", "LOANZZ"], None),
        (["CASHZZ", "JK-CASHZZ-P"], None),
        (["Booking.com", "BOOKING.COM"], None),
        (["Win1234567", "win 1234567"], None),
    ],
)
def test_any_spelling_of_a_sender_matches_any_other(spellings, region):
    strangers = ["+442089460001", "+332079460001x", "6244", "Shady", "", None, {}, 1.5, "9" * 999]
    messages = [{"sender": sender} for sender in [*spellings, *strangers]]
    for listed in spellings:
        found = rulings(judge_with({"sender": listed}, region=region), *messages)
        assert found == ["block"] * len(spellings) + [None] * len(strangers), listed


def test_a_region_says_whose_national_numbers_they_are():
    judge = judge_with({"sender": "+442079460001"}, region="IN")
    assert rulings(judge, {"sender": "02079460001"}) == [None]


@pytest.mark.parametrize(
    ("draft", "region", "field", "matching", "others"),
    [
        (
            {"sender_prefix": "+234 80*"}, None, "sender",
            ["+2348012345678", "2348012345678", "00234 801 234 5678"],
            ["+2347012345678", "2348012345", "23480", "Bank"],
        ),
        ({"sender_prefix": "23480"}, None, "sender", ["+2348012345678", "23480"], ["+1234801"]),
        ({"sender_prefix": "Loan"}, None, "sender", ["LOANS 4U", "VM-LOANZZ"], ["MyLoan"]),
        (
            {"recipient_prefix": "07700"}, "GB", "recipient",
            ["07700 900123", "+447700900123", "447700900123", "7700900123"], ["+447800900123"],
        ),
        ({"country": "ng"}, None, "recipient", ["+2348012345678"], ["+447700900123", ""]),
        (
            {"country": ["JM", "KZ"]}, None, "recipient",
            ["+18765550123", "+77012345678"], ["+12025550123", "+79123456789"],
        ),
        ({"country": "US"}, None, "recipient", ["+12025550123"], ["+14165550123"]),
        (
            {"domain": "https://www.Evri-Slots.com/"}, None, "text",
            ["Pay at evri-slots.com/x", "http://a.b.EVRI-SLOTS.com", "evri\u200b-slots.com"],
            ["not-evri-slots.com", "evri-slots.com.example.org", "evri-slots"],
        ),
        ({"domain": "*.top"}, None, "text", ["see fee.top/pay"], ["on top.", "top.com"]),
        ({"domain": "bit.ly/aB3"}, None, "text", ["https://bit.ly/aB3?x"], ["bit.ly/other"]),
        ({"domain": "xn--e1afmkfd.com"}, None, "text", ["http://пример.com"], ["http://при.com"]),
        ({"domain": "hxxp://192.0.2[.]7"}, None, "text", ["http://192.0.2.7/a"], ["192.0.2.71/"]),
        (
            {"number": "+44 20 7946 0999"}, None, "text",
            ["Call 020 7946 0999", "Ring +442079460999 now"], ["Call +33 1 7946 0999"],
        ),
        (
            {"pattern": [r"re-?delivery\s+fee", "^займ"]}, None, "text",
            ["REDELIVERY  fee", "redeli\u200bvery fee \ud83d", "ЗАЙМ"], ["delivery fee", "а займ"],
        ),
        ({"pattern": "(a+)+$"}, None, "text", ["aaa"], ["a" * 50_000 + "!"]),
        (
            {"template": PARCEL}, None, "text",
            ["Bo, your parcel is on hold! Pay the $31 redelivery fee today at x.example/q7"],
            ["Your parcel is out for delivery", "Pay the redelivery fee"],
        ),
        ({"customer": 7}, None, "customer", ["7", 7], ["", "77"]),
    ],
)  # fmt: skip
def test_each_condition(draft, region, field, matching, others):
    messages = [{field: value} for value in [*matching, *others]]
    expected = ["block"] * len(matching) + [None] * len(others)
    assert rulings(judge_with(draft, region=region), *messages) == expected
    if field != "sender":
        # The same, where the entry is looked up by another condition.
        judge = judge_with(draft | {"sender": "Shop"}, region=region)
        assert rulings(judge, *(each | {"sender": "Shop"} for each in messages)) == expected
        assert not any(rulings(judge, *messages))


@pytest.mark.parametrize(
    ("draft", "cause"),
    [
        ({"sender": "evri-slots.com"}, "`domain`"),
        ({"sender": "evil.com"}, "`domain`"),
        ({"sender": "+23480*"}, "`sender_prefix`"),
        ({"sender": "+4477009001xx"}, "not a whole number"),
        ({"sender": "4.47701E+11"}, "not a whole number"),
        ({"sender": "+447700900123 +447700900124"}, "several"),
        ({"sender": "07700900123, 07700900124"}, "several"),
        ({"sender": "07700900123 07700900124"}, "each number by itself"),
        ({"sender": "\u200e "}, "no sender"),
        ({"sender_prefix": "*"}, "not the start"),
        ({"recipient_prefix": "+999"}, "calling code"),
        ({"recipient_prefix": "Nigeria"}, "not the start"),
        ({"country": "UK"}, "two letters"),
        ({"domain": "evri"}, "not one domain"),
        ({"domain": "a.com b.com"}, "not one domain"),
        ({"domain": "a.com,b.com"}, "not one domain"),
        ({"domain": "evri*.com"}, "not one domain"),
        ({"domain": "docs.example.com/scam"}, "path"),
        ({"number": "87121"}, "pattern"),
        ({"pattern": "(?=a)"}, "look-around"),
        ({"pattern": "win|"}, "every message"),
        ({"template": "Hi 12345"}, "words"),
        ({"customer": " "}, "no customer"),
        ({"note": "only"}, "needs a condition"),
        ({"sender": "Shop", "expires": 3600}, "in the past"),
        ({"sender": "Shop", "rate": 5, "action": "allow"}, "only a block"),
    ],
)
def test_an_entry_that_can_never_match_is_refused(draft, cause):
    with pytest.raises(UserError, match=cause):
        entries(draft)
