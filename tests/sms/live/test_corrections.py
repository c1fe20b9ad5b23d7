import os
import random
import string
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from benchmarks.sms_live import corpora, learning
from siftstream.sms import Model
from siftstream.sms.live.anchors import anchors
from siftstream.sms.live.contacts import contact_digests
from siftstream.sms.live.corrections import Correction, Corrections, Learner
from siftstream.sms.live.duplicates import NONE
from siftstream.sms.live.judge import Judge
from siftstream.sms.live.messages import Messages
from siftstream.sms.live.scoring import Scorer
from tests.sms.live.samples import CODE, HAM, SPAM

NOTICE = (
    "NorthBank: a payment of £{} to Corner Grocer was made from your account today. Not you? {}"
)


@cache
def learner():
    return Learner(Model.starter().with_threshold(0.5))


def judge_with(*corrections):
    learned = Corrections(learner(), [Correction(*c) for c in corrections]) if corrections else None
    return Judge(Scorer(learner().model, learned))


def is_spam(judge, *texts):
    return judge.judge(Messages.of_texts(texts)).spam.tolist()


def gibberish(generator, words=14):
    letters = string.ascii_lowercase
    return " ".join("".join(generator.choices(letters, k=5)) for _ in range(words))


@pytest.mark.parametrize(
    ("text", "near"),
    [
        (
            "call me now",
            ["CALL ME NOW!!", "call me now pls", "c.a.l.l m\u200be nоw", "call m3 now"],
        ),
        (HAM, ["See you at lunch Ana, I'm running a bit late", "see you at lunch im running late"]),
        (SPAM, [SPAM.replace("900", "1,250"), SPAM.replace("09061701461", "+44 906 170 1461")]),
        (CODE, [CODE.replace("482913", "100200")]),
        ("Увидимся завтра у метро", ["УВИДИМСЯ ЗАВТРА У МЕТРО, ок"]),
        ("明天下午三点在学校门口见面好吗", ["明天下午三点在学校门口见面好吗小王"]),
        ("ok", ["OK!"]),
        ("12345", []),
        ("", []),
    ],
)
def test_one_correction_flips_a_text_and_its_near_duplicates_only(text, near):
    others = [
        "call me later tonight",
        "Where did you park?",
        "54321",
        "Free entry! Txt WIN to 87121",
    ]
    [was], before = is_spam(judge_with(), text), is_spam(judge_with(), *others)
    corrected = judge_with((text, not was))
    assert is_spam(corrected, text, *near) == [not was] * (1 + len(near))
    assert is_spam(corrected, *others) == before
    ruling = corrected.judge(Messages.of_texts([text])).outcome(0)
    assert (ruling.reason, ruling.score) == ("correction", float(not was))
    assert is_spam(judge_with((text, was)), text, *near) == [was] * (1 + len(near))


def test_the_newest_near_duplicate_decides_but_each_text_keeps_its_own_correction():
    first, second, third = (CODE.replace("482913", code) for code in ("111", "222", "333"))
    assert is_spam(judge_with((first, True), (second, False)), first, second, third) == [1, 0, 0]
    assert is_spam(judge_with((second, False), (first, True)), first, second, third) == [1, 0, 1]


@pytest.mark.parametrize(
    ("genuine", "cloned"),
    [
        ("See northbank.example/help", "See northbank-help.example/help"),
        ("See https://bit.ly/north", "See https://bit.ly/n0rth"),
        ("Call 020 7946 0001", "Call 020 7946 0999"),
        ("Use our app", "Use our app north\u200b.example"),
        ("Write to help@northbank.example", "Write to help@north-bank.example"),
    ],
)
@pytest.mark.parametrize("others", [0, 100])
def test_a_clone_and_its_original_are_corrected_apart(genuine, cloned, others):
    generator = random.Random(0)
    unrelated = [(gibberish(generator), n % 2 == 0) for n in range(others)]
    for reported, twin in ((cloned, genuine), (genuine, cloned)):
        for label in (True, False):
            judge = judge_with(*unrelated, (NOTICE.format(20, reported), label))
            assert is_spam(judge, NOTICE.format(315, reported)) == [label]
            twins = [NOTICE.format(amount, twin) for amount in (20, 315)]
            # Even a twin that the model only just gets right stays on its side.
            margins = np.full(2, -0.01 if label else 0.01)
            shifts, deciding = judge.scorer.corrections.apply(twins, margins, np.zeros(2))
            assert (deciding == NONE).all()
            assert (np.sign(margins + shifts) == np.sign(margins)).all()


def test_a_cleared_notice_is_found_behind_a_thousand_reported_clones():
    genuine = NOTICE.format(20, "Pay a fee to win at https://northbank.example")
    clones = [genuine.replace("northbank.ex", f"north{n}.ex") for n in range(1000)]
    judge = judge_with((genuine, False), *((clone, True) for clone in clones))
    assert is_spam(judge, genuine.replace("20", "99")) == [False]
    assert all(is_spam(judge, *clones))


def test_a_reference_number_is_no_contact():
    none, twice, once = contact_digests(
        [
            "Your tracking number is 4829137755, code: 48291377",
            "Order 4829137755: call 02079460001 or +44 20 7946 0001",
            "Call 020 7946 0001",
        ]
    )
    assert none == 0 != twice == once


def test_near_duplicates_are_found_among_thousands_and_order_is_of_no_account():
    generator = random.Random(1)
    corrections = [(gibberish(generator), n % 2 == 0) for n in range(3000)]
    # Two words of fourteen are new, which leaves a Jaccard index of about 0.74.
    edited = [text[12:] + " " + gibberish(generator, 2) for text, _ in corrections]
    strangers = [gibberish(generator) for _ in range(1000)]
    judge = judge_with(*corrections)
    judgement = judge.judge(Messages.of_texts(edited + strangers))
    assert judgement.spam[:3000].tolist() == [label for _, label in corrections]
    assert not judgement.reasons[3000:].any()
    generator.shuffle(corrections)
    again = judge_with(*corrections).scorer.corrections
    assert np.array_equal(again.local.weights, judge.scorer.corrections.local.weights)


def test_any_text_can_be_corrected():
    generator = random.Random(2)
    pools = ["ab1 .", "\ud83d\u200b\0€漢\U0001f600\U000e0041\U0010ffff", string.printable]
    sizes = [0, 1, 4, 5, 6, 100, 4000]
    texts = ["".join(generator.choices(pool, k=size)) for pool in pools for size in sizes]
    for label in (True, False):
        judge = judge_with(*((text, label) for text in texts))
        assert is_spam(judge, *texts) == [label] * len(texts)
        assert np.isfinite(
            judge.judge(Messages.of_texts(t * 30 for t in texts)).scores.shifts
        ).all()


@pytest.mark.parametrize("others", [0, 100])
@pytest.mark.parametrize(
    "wording",
    [
        "Your {} verification code is 481920. Do not share this code with anyone.",
        "{}: a new device has just signed in to your account. If it was you, do nothing.",
        "We have received your payment, and your {} subscription goes on for another month.",
        "【{}】您的验证码是481920，五分钟内有效，请勿告诉他人。",
    ],
)
def test_a_report_on_one_firms_notice_spares_the_same_wording_from_others(wording, others):
    firms = ["Google", "Uber", "Steam", "Coinbank", "淘宝"]
    site = list(zip(*anchors()[:2], strict=True))[::37][:others]
    reports = [(wording.format(firm), True) for firm in ("Coinbase", "Okx")]
    for count in (1, 2) if "481920" in wording else (1,):
        judge, before = judge_with(*site, *reports[:count]), judge_with(*site)
        assert all(is_spam(judge, *(t.replace("481920", "77") + "!" for t, _ in reports[:count])))
        theirs = [wording.format(firm) for firm in firms]
        assert is_spam(judge, *theirs) == is_spam(before, *theirs)


def test_a_reported_campaign_is_found_whoever_it_greets():
    text = "Hi {}, sorry I missed you earlier, are you around this evening for a chat?"
    assert is_spam(judge_with((text.format("Anna"), True)), text.format("Benedict")) == [True]


def test_corrections_in_one_language_leave_another_alone():
    generator = random.Random(3)
    words = ["покупка", "карта", "баланс", "счёт", "зачисление", "руб", "1234", "перевод", "вход"]
    notices = [(" ".join(generator.choices(words, k=12)), False) for _ in range(200)]
    english = Messages.of_texts([HAM, SPAM, CODE, NOTICE])
    assert not judge_with(*notices).judge(english).scores.shifts.any()


@pytest.mark.skipif("SIFTSTREAM_DATA" not in os.environ, reason="needs the public corpora")
def test_a_hundred_answers_halve_a_sites_error_and_spare_chat():
    data = Path(os.environ["SIFTSTREAM_DATA"])
    folder = data / "sms" if (data / "sms").is_dir() else data
    others = {"chat": corpora.chat(folder, 2000)}
    row = learning.measure(learner(), *corpora.labelled(folder, "thai"), others, seeds=[0])
    assert row["error after"] <= row["error before"] / 2
    assert row["chat blocked after"] <= row["chat blocked before"] + 0.5
