import pytest

from siftstream.verdicts import indicators
from siftstream.verdicts.indicators import callback_numbers, find, links, normal_sender


@pytest.mark.parametrize(
    ("text", "owners"),
    [
        ("Go to https://Login.Bank.co.uk/a?b=1.", ["bank.co.uk"]),
        ("pay at parcel-fee.top, or www.parcel-fee.top/x", ["parcel-fee.top", "parcel-fee.top"]),
        ("https://bank.com@evil.example/login", ["evil.example"]),
        ("bit.ly/Ab3?s=1 and http://192.0.2.7/x", ["bit.ly/Ab3", "192.0.2.7"]),
        ("one.web.app two.web.app", ["one.web.app", "two.web.app"]),
        ("see you.it was fun, 3.50 each, mail ann@mail.com", []),
        ("Done.Best wishes. Rs.500 at 10.30.Ok...so", []),
        (
            "请访问www.icbc.com.cn查看, ｐａｙ.ｔｏｐ, ev\u200bil.xyz",
            ["icbc.com.cn", "pay.top", "evil.xyz"],
        ),
        (
            "See bank.com.Thanks! www.gov.uk/tax 365online.com",
            ["bank.com", "gov.uk", "365online.com"],
        ),
        ("paypal.com.Top https://bank.com:1@evil.top:8080/x", ["com.top", "evil.top"]),
        ("wait...parcel-fee.us or сбер.рф", ["parcel-fee.us", "сбер.рф"]),
    ],
)
def test_links(text, owners):
    assert [link.owner for link in links(text)] == owners


def test_callback_numbers_leave_out_codes_dates_and_amounts():
    text = "Code 123456, due 2026-03-01, £12345678. Call +44 7700 900123 or (202) 555-0147."
    assert callback_numbers(text) == ["+447700900123", "2025550147"]


@pytest.mark.parametrize(
    "text",
    [
        "Login from 192.168.100.200 or 81.209.177.145",
        "https://shop.example/t/02079460999?n=02079460999 and 02079460999.example",
        "Tracking number: 0123456789012, RR123456785GB, 9400 1000 0000 0000 0000 00",
        "Your order 112-1234567-1234567, order no. 0207946099, #2079460999",
        "Your parcel from Acme, 2079460999, is on its way",
        "2079460999 is your code",
        "Rp 12.500.000, 1 250 000 000, 2079460999.50, +12500000 VND, USD 2079460999",
        "On 01.03.2026 12:30, 2026-03-01 12.30 or 20260301",
        "رمز پویا 73920184",
        "您的订单号13812345678已发货",
        "Write to 02079460999@mail.example",
    ],
)
def test_other_digits_are_no_callback_number(text):
    assert callback_numbers(text) == []


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("Call us about your order on 020 7946 0999 24 hours a day", "02079460999"),
        ("CALL09061701461 150p/min", "09061701461"),
        ("Ring 6123 4567.", "61234567"),
        ("详情致电13812345678或回复", "+13812345678"),
        ("Not you? 1-800-555-0147", "+18005550147"),
        ("Appelez le 01.23.45.67.89", "0123456789"),
        ("تماس ۰۹۱۲۳۴۵۶۷۸۹", "09123456789"),
    ],
)
def test_callback_numbers(text, number):
    assert callback_numbers(text) == [number]


def test_a_number_has_one_key_however_it_is_written():
    spellings = ["+44 20 7946 0999", "020 7946 0999", "+44 (0)20 7946-0999", "0044 20 7946 0999"]
    keys = find([*spellings, "020 7946 0998"]).keys.tolist()
    assert keys[:4] == indicators.number_keys(spellings).tolist() == [keys[0]] * 4
    assert keys[4] != keys[0]


def test_a_batch_gives_messages_spans_and_parent_domains():
    texts = ["", "a\u200b https://Login.Bank.co.uk/a, ann@bank.co.uk", "hi", "bit.ly/a bit.ly/A"]
    found = find(texts)
    written = [texts[n][a:b] for n, (a, b) in zip(found.messages, found.spans, strict=True)]
    assert written == ["https://Login.Bank.co.uk/a", "bank.co.uk", "bit.ly/a", "bit.ly/A"]
    assert found.kinds.tolist() == [indicators.LINK, indicators.EMAIL, *[indicators.SHORT_LINK] * 2]
    parents = indicators.domain_keys(["uk", "co.uk", "BANK.co.uk", "login.bank.co.uk"]).tolist()
    assert found.domains[0].tolist() == [*parents, 0, 0, 0, 0]
    assert found.keys[0] == found.keys[1] == parents[2]
    assert found.keys[2] != found.keys[3]


def test_every_link_of_a_crowded_batch_is_found():
    assert len(find(["a.co " * 50] * 20)) == 1000
    assert len(find([])) == 0


@pytest.mark.parametrize(
    "spelling",
    ["+447700900123", "0044 7700 900123", "447700900123", "07700-900123", "+44 (0)7700 900123"],
)
def test_a_number_has_one_normal_form(spelling):
    assert normal_sender(spelling, "GB") == "+447700900123"


def test_short_codes_and_names():
    assert [normal_sender(s) for s in (87121, " My  BANK ", None)] == ["87121", "my bank", ""]
