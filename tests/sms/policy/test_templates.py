import random
import re

from siftstream.sms.live.messages import Messages
from siftstream.sms.live.policy.templates import Templates
from siftstream.sms.live.policy.words import plain

VARIABLE = re.compile(r"(?<![!-~])(?=[!-~]*?(?:\w\.[a-z]{2}|\d))[!-~]++", re.ASCII)
WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]|[^\W\d_\u0e00-\u0e7f\u3040-\u9fff]+")
PIECES = [
    *("pay", "PAY", "ｐａｙ", "p\u200bay", "fee", "now", "your", "hold", "a", "to", "займ", "ЗАЙМ"),
    *("café", "cafe\u0301", "ΟΔΟΣ", "οδος", "東京", "ก", "x.example/q", "£2", "b7", "😀", "\ud83d"),
]


def words_of(text):
    return set(WORD.findall(VARIABLE.sub(" ", plain(text[:1000]).lower())))


def test_matches_are_the_pairs_that_share_70_percent_of_their_words():
    chance = random.Random(0)
    texts = [
        "".join(chance.choice(PIECES) + chance.choice([*"     .,", ""]) for _ in range(length))
        for length in [*range(16)] * 40 + [70, 400] * 10
    ]
    words = {text: words_of(text) for text in texts}
    samples = [text for text in words if len(words[text]) >= 4][:200]
    expected = [
        (place, sample)
        for place, text in enumerate(texts)
        for sample in samples
        if 20 * len(words[text] & words[sample]) >= 7 * (len(words[text]) + len(words[sample]))
    ]
    assert len(expected) > len(texts)
    assert sorted(Templates(samples, None)(Messages.of_texts(texts))) == sorted(expected)


def test_an_empty_batch_has_no_matches():
    assert not list(Templates(["pay your fee right now"], None)(Messages.of_texts([])))
