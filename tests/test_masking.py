"""Every message here is model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftstream.verdicts.masking import MASK, masked, masked_recipient, masked_record, stand_in

CODES = [
    ("Your NorthBank verification code is {}. Never share it.", "482913"),
    ("Your Steam Guard code is {}", "RKHTV"),
    ("Your code is {}", "rkhtv"),
    ("{} is your Acme sign-in code", "abqeyz"),
    ("Use {} to log in to Acme", "QuiZab"),
    ("Acme: {}. It lasts ten minutes.", "RKHTV"),
    ("Your confirmation code: {}", "ABE-QIZ"),
    ("Your code for Acme Bank is: {}", "apple-tiger-moon"),
    ("Temporary password: {} Change it today", "Tr!ck&y"),
    ("Enter the following on the sign in page. {}", "AEQIZU"),
    ("Your PIN is {}", "Q K Z V"),
    ("Tap {} in the app to match the login", "73"),
    ("Tumia {} kuingia", "481 920"),
    ("Tumia {} kuingia", "48-19-20"),
    ("G-{} is your Google verification code.", "481920"),
    ("Code for your phone: {}", "48192011"),
    ("Never give this code by SMS {}", "0481920117"),
    ("Ihr Bestätigungscode lautet {}", "wxqeab"),
    ("Ваш код: {}", "ЖКХТВ"),
    ("您的验证码{}，五分钟内有效", "RKEAV"),
    ("رمز التحقق {}", "٤٨١٩٢٠"),
    ("Or tap v.whatsapp.com/{}", "481920"),
    ("Reset your password at https://acme.example/r/{}", "Ab3dE9"),
    ("Welcome back: https://acme.example/m?t={}", "eyJhbGci0iJIUzI1NiJ9xx"),
    ("Meter top-up {}", "4819 2011 7733 9920 1855"),
]


@pytest.mark.parametrize(("template", "code"), CODES)
def test_no_code_is_readable(template, code):
    text, start = template.format(code), template.index("{}")
    for shown in (masked(text), masked_record(text), masked(text, fragment=True)):
        assert set(shown[start : start + len(code)]) <= {MASK, " ", "-"}
    assert code not in stand_in(text)


@pytest.mark.parametrize(
    "text",
    [
        "WINNER! You have won a £900 prize. To claim call 09061701461 now",
        "Your parcel is held. Pay at https://evri-slots24.top/pay or bit.ly/3xQz9",
        "FREE entry! Txt WIN to 87121",
        "See you at 8, or 9pm?",
        "Your HSBC code expires soon. Call +44 20 7946 0999 or visit hsbc-help1.example/login",
    ],
)
def test_links_numbers_and_plain_words_stay(text):
    assert masked(text) == text


def test_a_code_that_is_cut_between_parts_is_hidden_in_both():
    assert masked("Welcome back. 481", fragment=True).endswith("•••")
    assert masked("is rkhtv, thank you", fragment=True) == "•• •••••• thank you"


def test_a_recipient_keeps_only_its_range():
    assert [masked_recipient(r) for r in ("+447700900555", "62442")] == ["+44770•••••••", "62•••"]


@given(st.text("code is:RK1 .-/\u200b\ud83d漢"), st.booleans())
def test_masking_only_replaces_characters(text, fragment):
    shown = masked(text, fragment)
    assert all(its in (own, MASK) for own, its in zip(text, shown, strict=True))
