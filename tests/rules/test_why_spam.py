import random
from types import SimpleNamespace

import orjson
import pytest

from siftstream.collections.job import Job
from siftstream.errors import UserError
from siftstream.rules import job, records
from siftstream.rules.settings import Settings
from siftstream.rules.why_spam import metadata
from siftstream.rules.why_spam.sampling import Rows
from siftstream.verdicts.sample import Sampled

START = 1_800_000_000
BAIT = {"text": "Pay at bit.ly/a1", "sender": "Parcels"}
CHAT = {"text": "See you at seven", "sender": "+447700900123"}


def summary_of(messages):
    record = SimpleNamespace(timestamp=START * 1000)
    rows = Rows(50_000, 86_400)([(record, message) for message in messages])
    payloads = [records.parse(fields)[1] for _, fields in rows]
    ids = [f"sms.sample/0/{offset}" for offset in range(len(rows))]
    snapshot = Job("why-spam", ids, payloads, [START] * len(ids), START, {}, {}, 0)
    return orjson.loads(orjson.dumps(job.run(Settings(), snapshot).summary))


def test_weights_keep_confidences_true():
    # A quiet hour of nothing but spam must count for as little as its few messages do.
    quiet = [Sampled(verdict="spam", **CHAT)] * 1000
    ham = [Sampled(verdict="ham", weight=900, **each) for each in [CHAT] * 35 + [BAIT]]
    summary = summary_of(quiet + (ham + [Sampled(verdict="spam", weight=100, **BAIT)] * 36) * 80)
    assert summary["decisions"]["spam"] / summary["rows"] == pytest.approx(0.1, abs=0.015)
    assert summary["rows"] * summary["sample"]["one_in"] == pytest.approx(2_881_000, rel=0.05)
    rule, otherwise = summary["rules"]
    assert rule["decision"] == "spam" and rule["confidence"] == pytest.approx(0.8, abs=0.05)
    assert otherwise["decision"] == "ham" and otherwise["confidence"] > 0.995


@pytest.mark.parametrize("seed", range(3))
def test_a_rule_that_chance_made_is_not_shown(seed):
    generator = random.Random(seed)
    summary = summary_of(
        Sampled("a" * generator.randrange(160), "spam" if generator.random() < 0.4 else "ham")
        for _ in range(600)
    )
    assert [rule["premise"] for rule in summary["rules"]] == ["otherwise"]
    assert (summary["sample"]["sampled"], summary["sample"]["tested"]) == (600, 300)


def test_one_verdict_is_enough_for_a_result():
    assert summary_of([Sampled("Hi", "ham")])["decisions"] == {"ham": 1}


def test_rules_are_in_an_operators_words():
    messages, generator = [], random.Random(0)
    for _ in range(400):
        sender = generator.choice(["Parcels", "+447700900123"])
        text = generator.choice(["Pay at bit.ly/a1", "Pay at a.example", "Pay at the door."])
        verdict = "spam" if sender == "Parcels" and "bit.ly" in text else "ham"
        messages.append(Sampled(text, verdict, sender=sender))
    rule = summary_of(messages)["rules"][0]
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
