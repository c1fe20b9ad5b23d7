import random
from functools import partial
from types import SimpleNamespace

import orjson
import pytest

from siftstream.collections.job import Job
from siftstream.errors import UserError
from siftstream.rules import job, records
from siftstream.rules.settings import Settings
from siftstream.rules.why_spam import metadata
from siftstream.rules.why_spam.sampling import Sampler

START = 1_800_000_000
BAIT = orjson.dumps({"text": "Pay at bit.ly/a1", "sender": "Parcels"})
CHAT = orjson.dumps({"text": "See you at seven", "sender": "+447700900123"})


class Traffic:
    """Feeds one sampler, and keeps its rows as the collection's window would."""

    def __init__(self, items=50_000):
        self.now, self.rows = START, []
        self.settings = Settings(rules_why_spam_items=items)
        self.sampler = Sampler(50_000, 86_400, clock=lambda: self.now)

    def read(self, verdict, values, age=0):
        at = partial(SimpleNamespace, timestamp=int((self.now - age) * 1000))
        made = {value: at(value=value) for value in set(values)}
        for record, fields in self.sampler.derive(verdict, [made[v] for v in values], 0):
            self.rows.append((record.timestamp / 1000, records.parse(fields)[1]))

    def summary(self):
        times, payloads = zip(*self.rows[-self.settings.rules_why_spam_items :], strict=True)
        ids = [f"sms.ham/0/{offset}" for offset in range(len(times))]
        snapshot = Job("why-spam", ids, list(payloads), list(times), self.now, {}, {}, 0)
        return job.run(self.settings, snapshot).summary


def spam_share(summary):
    return summary["decisions"]["spam"] / summary["rows"]


def test_a_flood_is_sampled_thinly_and_confidences_stay_true():
    traffic = Traffic()
    # A quiet hour of nothing but spam must count for as little as its few messages do.
    for _ in range(3600):
        traffic.now += 1
        traffic.read("spam", [CHAT])
    for _ in range(300):
        traffic.now += 0.1
        traffic.read("ham", [CHAT] * 17_500 + [BAIT] * 500)
        traffic.read("spam", [BAIT] * 2000)
    assert len(traffic.rows) - 3600 < 6_000_000 / 500
    summary = traffic.summary()
    assert spam_share(summary) == pytest.approx(0.1, abs=0.012)
    assert summary["rows"] * summary["sample"]["one_in"] == pytest.approx(6_003_600, rel=0.05)
    rule, otherwise = summary["rules"]
    assert rule["decision"] == "spam" and rule["confidence"] == pytest.approx(0.8, abs=0.04)
    assert otherwise["decision"] == "ham" and otherwise["confidence"] > 0.995


def test_a_topic_that_is_read_ahead_in_a_backlog_does_not_outweigh_the_other():
    traffic = Traffic()
    for age in range(1000, 0, -10):
        traffic.read("spam", [BAIT] * 10, age)
    for age in range(1000, 800, -10):
        traffic.read("ham", [CHAT] * 90, age)
    assert spam_share(traffic.summary()) == pytest.approx(0.1, abs=0.03)


def test_nor_does_a_full_window_forget_that_topic_first():
    traffic = Traffic(items=9300)
    for verdict, values in (("spam", [BAIT] * 10), ("ham", [CHAT] * 90)):
        for step in range(100):
            traffic.now += 1
            traffic.read(verdict, values, age=traffic.now - START + 1000 - 10 * step)
    traffic.now += 60
    assert spam_share(traffic.summary()) == pytest.approx(0.1, abs=0.01)


def test_rules_are_in_an_operators_words():
    traffic, generator = Traffic(), random.Random(0)
    for _ in range(400):
        sender = generator.choice(["Parcels", "+447700900123"])
        text = generator.choice(["Pay at bit.ly/a1", "Pay at a.example", "Pay at the door."])
        verdict = "spam" if sender == "Parcels" and "bit.ly" in text else "ham"
        traffic.read(verdict, [orjson.dumps({"text": text, "sender": sender})])
    rule = traffic.summary()["rules"][0]
    premise, _, conclusion = rule["text"].partition(": ")
    assert set(premise.split(" and ")) == {"named sender", "shortened link"}
    assert conclusion == f"spam, 100% of {rule['support']}"


def test_only_metadata_and_named_fields_become_attributes():
    message = {
        "text": "Call +44 20 7946 0000 or see http://192.0.2.1/x",
        "sender": "00264 81 123 4567",
        "id": "m1",
        "recipient": "+15555550100",
        "score": 0.9,
        "route": "hub",
        "account": 7,
        "tags": ["a"],
    }
    assert metadata.attributes(message, 3 * 3600, ["route", "tags", "absent"]) == {
        "route": "hub",
        "tags": None,
        "absent": None,
        "sender kind": "number",
        "country": "NA (+264)",
        "link kind": "IP address",
        "call-back number": "yes",
        "length": len(message["text"]),
        "hour (UTC)": 3,
    }
    for name in ("text", "ID", "recipient", "score"):
        with pytest.raises(UserError, match="never mined"):
            Settings(rules_why_spam_fields=f"route, {name}")


@pytest.mark.parametrize(
    ("sender", "kind"),
    [(87121, "short code"), ("a@b.example", "e-mail"), ("", None), ({}, None), (True, None)],
)
def test_kinds_of_sender(sender, kind):
    assert metadata.attributes({"text": "", "sender": sender}, 0, [])["sender kind"] == kind


def test_unreadable_verdicts_are_skipped():
    traffic = Traffic()
    traffic.read("ham", [None, b"[]", b'{"text": 1}', b'{"text": "\\ud800"}', CHAT])
    assert traffic.summary()["decisions"] == {"ham": 1}
