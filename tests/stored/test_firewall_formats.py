"""Models and state as release 0.2.0 wrote them. Every later release must read these very bytes."""

import random
from pathlib import Path
from types import SimpleNamespace

import msgspec
import pytest

from siftstream import docs, sms
from siftstream.collections.collection import Collection, Head
from siftstream.collections.job import Item
from siftstream.runtime import Output
from siftstream.runtime.ledger import Settled
from siftstream.sms import incident_state, policy_state, shared_state
from siftstream.sms.live.corrections import Correction
from siftstream.sms.live.incidents.observations import Observations
from siftstream.sms.live.policy.customers import Terms
from siftstream.sms.live.policy.entries import Entry
from siftstream.sms.live.summaries import Summary
from siftstream.sms.releases import Releases
from siftstream.sms.stages.releasing import Releaser
from siftstream.sms.stages.totals import Totals
from siftstream.sms.tallies import Tallies
from siftstream.verdicts.culprits import Culprits, load_culprits
from siftstream.verdicts.topics import SMS_HAM
from tests.sms.incidents import traffic
from tests.sms.live.test_stages import record
from tests.stored.inputs import HAM, SPAM

RELEASE = Path(__file__).parent / "0.2.0"
SMS, RUNTIME = (
    msgspec.msgpack.decode((RELEASE / f"{name}-state.msgpack").read_bytes())
    for name in ("sms", "runtime")
)


def output_of(processor, state, value):
    processor.restore(dict(state))
    processor.process([record(value, 10)], out := Output())
    return out


def test_an_sms_model_gives_its_scores_and_keeps_its_name():
    content = (RELEASE / "sms.model").read_bytes()
    model = sms.Model.from_bytes(content)
    scores = model.score([HAM[0], SPAM[0], SPAM[1], "u pay bank fee"])
    assert scores.tolist() == pytest.approx([0.0214343, 0.99578147, 0.99815965, 0.18512166])
    assert model.title == "small"
    releases = Releases({b"file/m": content, b"use/m": SMS["use"]})
    assert releases.find("spring") == "m"


def test_policy_terms_corrections_and_history():
    assert policy_state.read_entry(SMS["entry"]) == Entry(
        "block", 1.5, "e1", sender=("A",), domain=("b.example",), number=("442079460999",),
        template=("a text",), pattern=("x+",), sender_prefix=("44",), recipient_prefix=("234",),
        country=("GB",), customer=("acme",), rate=9, expires=99.5, campaign=4, note="why",
        origin="feed", by="ana",
    )  # fmt: skip
    assert policy_state.read_terms(SMS["terms"]) == Terms("acme", 0.9, shadow=True)
    correction = shared_state.read_correction(SMS["correction"])
    assert correction == Correction("Win £5", True, 1.5, (7, -8), "h1")
    [(slot, key, days)] = shared_state.read_history(SMS["history"])
    assert (slot, key, days.tolist()) == (3, -5, [1, 2, 3, 4, 5, 6, 7, 8])


def test_totals_go_on_from_where_they_were():
    totals = Totals(SimpleNamespace())
    out = output_of(totals, SMS["totals"], SMS["tally"])
    assert totals.traffic(0, 60) == {"acme": (10, 4, 2)}
    tallies = Tallies(SimpleNamespace(elsewhere={}))
    tallies.apply([record(out.state[b"hits/e1"], key=b"e1")])
    assert msgspec.structs.astuple(tallies.hits["e1"]) == (4, 10, {"w": {7: 1}})


def test_a_release_is_carried_out_unless_it_was():
    out = output_of(Releaser(), {}, SMS["request"])
    assert out.emitted[SMS_HAM] == [(b"k", b"{}", [("h", b"v")])]
    assert not output_of(Releaser(), SMS["released"], SMS["request"]).emitted


def test_incidents_their_counts_and_decisions():
    """The state is that after 100 codes to one block; 50 more are too few by themselves."""
    more = traffic.codes(random.Random(0), 50, 1, to=traffic.in_order(2348012340100), start=2)
    stage = traffic.Stage(SMS["incidents"])
    [incident] = stage.feed([each | {"customer": "acme"} for each in more])
    assert (incident.id, incident.members) == ("255a47b09565", ("+234801234",))
    assert (incident.recipients, incident.first_seen) == (150, traffic.START)
    stage.shared.followed().apply([record(SMS["decision"], key=b"rule/pumping")])
    assert stage.shared.decisions.items == {
        b"rule/pumping": incident_state.Decision("ana", 2.5, 60)
    }


def test_batches_that_wait_for_history_and_the_detector():
    summary, observed = Summary.from_bytes(SMS["summary"]), Observations([SMS["observations"]])
    expected = [(447700900001, 447700900100 + n, 50) for n in range(8)]
    for rows in (summary.messages, observed.rows):
        assert rows[["sender", "recipient", "time"]].tolist() == expected
    # Stored history is found by these digests, so they must not change either.
    message = {"text": SPAM[1], "customer": "acme", "time": 50}
    _, today = traffic.summarised([message])
    assert summary.contacts.tolist() == observed.rows["contact"].tolist() == [*today.contacts] * 8
    assert summary.messages["customer"][0] == today.messages["customer"][0]


def test_a_collection_with_its_page_and_summary():
    news = Collection.restore("news", RUNTIME["collection"])
    assert news.items == {"a": Item("a", b"text", b'{"by":"x"}', 40.5, 50_000, 2, 7, 0)}
    assert (news.members, news.attachments) == ({"a": 4}, {"model": b"abc"})
    assert (news.head, news.summary) == (Head(2, 1, 1, 5, 100, "late"), b'{"n":1}')


def test_settled_letters():
    assert Settled.unsealed(RUNTIME["settled"]) == Settled(3, {("sms", "not_json"): 6}, {8})


def test_culprits():
    culprits = Culprits({"A": 2}, {"b.example": None}, {"+442079460999": 1})
    assert load_culprits((RELEASE / "culprits").read_bytes()) == {4: culprits}


def test_a_document_model_with_centres():
    model = docs.Model.from_bytes((RELEASE / "docs.model").read_bytes())
    placed = model.placements(["Orbiting planets", "a loan"])
    assert [(each.cluster, each.fit) for each in placed] == [(2, 0.89), (1, 0.75)]
