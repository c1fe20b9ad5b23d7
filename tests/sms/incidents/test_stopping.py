import time

from siftstream.sms.live.history import remember
from siftstream.sms.live.judge import Judge
from siftstream.sms.live.memory import DAY_SECONDS, Memory
from siftstream.sms.live.scoring import Scorer
from siftstream.sms.routes.shared_contacts import shared_contacts
from siftstream.verdicts.culprits import Culprits, culprits_of
from siftstream.verdicts.sample import Sampled
from tests.sms.incidents.traffic import summarised
from tests.sms.policy.entries import entries


def test_history_and_the_sample_tell_which_contacts_others_use():
    scorer = Scorer(model=None, memory=Memory.empty())
    text = "Statements are at bank.example, or call 020 7946 0999"
    days = [{"text": text, "sender": "Bank", "time": time.time() - n * DAY_SECONDS} for n in (3, 2)]
    remember(scorer.memory, *summarised(days)[1])
    blocks = entries(
        *({"domain": name} for name in ("shop.example", "bank.example", "phish.example")),
        {"number": "+442079460999"},
    )
    sample = [Sampled("See shop.example", "ham", sender="Shop"), Sampled("phish.example", "spam")]
    assert shared_contacts(Judge(scorer), blocks, sample) == [
        ("bank.example", True, []),
        ("+442079460999", True, []),
        ("shop.example", False, ["Shop"]),
    ]


def test_culprits_are_counted_once_a_message_however_they_are_spelt():
    texts = [
        "a.example/1 a.example/2, call +44 20 7946 0999",
        "Call 020 7946 0999",
        "Code 48291377",
    ]
    assert culprits_of(texts, ["Ana", "ANA", ""], [2, 1, 1]) == Culprits(
        {"ana": 3}, {"a.example": 2}, {"+442079460999": 3}
    )
