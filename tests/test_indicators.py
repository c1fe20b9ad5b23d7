import pytest

from siftstream.verdicts.indicators import callback_numbers, links, normal_sender


@pytest.mark.parametrize(
    ("text", "owners"),
    [
        ("Go to https://Login.Bank.co.uk/a?b=1.", ["bank.co.uk"]),
        ("pay at parcel-fee.top, or www.parcel-fee.top/x", ["parcel-fee.top", "parcel-fee.top"]),
        ("https://bank.com@evil.example/login", ["evil.example"]),
        ("bit.ly/Ab3?s=1 and http://192.0.2.7/x", ["bit.ly/Ab3", "192.0.2.7"]),
        ("one.web.app two.web.app", ["one.web.app", "two.web.app"]),
        ("see you.it was fun, 3.50 each, mail ann@mail.com", []),
    ],
)
def test_links(text, owners):
    assert [link.owner for link in links(text)] == owners


def test_callback_numbers_leave_out_codes_dates_and_amounts():
    text = "Code 123456, due 2026-03-01, £12345678. Call +44 7700 900123 or (202) 555-0147."
    assert callback_numbers(text) == ["+447700900123", "2025550147"]


@pytest.mark.parametrize(
    "spelling",
    ["+447700900123", "0044 7700 900123", "447700900123", "07700-900123", "+44 (0)7700 900123"],
)
def test_a_number_has_one_normal_form(spelling):
    assert normal_sender(spelling, "GB") == "+447700900123"


def test_short_codes_and_names():
    assert [normal_sender(s) for s in (87121, " My  BANK ", None)] == ["87121", "my bank", ""]
