"""Files and state as release 0.1.0 wrote them. Every later release must read these very bytes."""

from pathlib import Path

import msgspec
import pytest

from siftstream import docs, graph, rules, sms, xml
from siftstream.docs.engine.templates import Templates
from siftstream.graph.engine import storage
from siftstream.sms import policy_state, shared_state
from siftstream.sms.live.corrections import Correction
from siftstream.sms.live.policy.entries import Entry
from siftstream.sms.releases import Releases
from siftstream.sms.stages.retries import Retries
from tests.sms.live.samples import HALVES
from tests.sms.live.test_stages import Partition, joiner, part, record
from tests.stored.inputs import EDGES, HAM, SPAM, VERSIONS
from tests.xml import partition, samples

RELEASE = Path(__file__).parent / "0.1.0"


def stored(name):
    content = (RELEASE / name).read_bytes()
    return msgspec.msgpack.decode(content) if name.endswith(".msgpack") else content


def restored(stage, state):
    stage.state = dict(state)
    stage.restart()
    return stage


def test_an_sms_model_gives_its_scores():
    scores = sms.Model.load(RELEASE / "sms.model").score([HAM[0], SPAM[0], "u pay bank fee"])
    assert scores.tolist() == pytest.approx([0.05473066, 0.96224096, 0.29146786])


def test_what_every_sms_worker_follows():
    state = stored("sms-state.msgpack")
    assert shared_state.read_correction(state["correction"]) == Correction("Win £5", True, 1.5)
    assert (
        policy_state.read_entry(state["listing"])
        == Entry("allow", 2.5, sender=("BANK",)).identified()
    )
    releases = Releases(state["models"] | {b"file/af1ca736b819": stored("sms.model")})
    assert releases.load(releases.names()[0]).name == "af1ca736b819"
    assert releases.rows("")[0]["time"] == 3.5


def test_waiting_parts_and_seen_ids():
    state = stored("sms-state.msgpack")
    joined = restored(joiner(), state["parts"]).feed([part(2)], 1)
    assert [verdict["text"] for verdict in joined] == list(HALVES)
    given_up = restored(joiner(), state["parts"]).feed([record(state["progress"])], 1e6)
    assert [verdict["text"] for verdict in given_up] == [HALVES[0]]
    sent = [record(b'{"text":"Hi"}', key=key) for key in (b"m1", b"m2")]
    assert len(restored(Partition(Retries), state["seen"]).feed(sent, 1)) == 1


def test_xml_files():
    delta = xml.Delta.from_bytes(stored("xml.delta"))
    assert delta.apply(VERSIONS[0]) == VERSIONS[-1]
    assert delta.inverse().apply(VERSIONS[-1]) == VERSIONS[0]
    unpacked = [version.xml for version in xml.unpack(stored("xml.archive"))]
    assert unpacked == [*(each.decode() for each in VERSIONS[:-1]), VERSIONS[-1], None]
    assert xml.decompress(stored("xml.coded")) == VERSIONS[1]


def test_xml_state_and_history():
    kept = partition.Partition()
    state, kept.history = stored("xml-state.msgpack")
    restored(kept, state)
    for number, version in enumerate(VERSIONS[:-1], 1):
        assert kept.version("default", "a", number) == version.decode()
    assert kept.version("default", "b", 1) == VERSIONS[3].decode()
    kept.offset = kept.written = 1000
    (event,) = kept.send(samples.record("a", VERSIONS[0]))
    assert event["version"] == len(VERSIONS) + 1


def test_document_models():
    model = docs.Model.from_bytes(stored("docs.model"))
    assert model.place(["garlic pasta from the oven", "a goal for the coach"]) == [0, 1]
    assert Templates.from_bytes(stored("docs.templates")).place([*SPAM[:2], HAM[0]]) == [0, 1, None]


def test_a_graph_clustering_is_started_from():
    previous = storage.load(stored("graph.clustering"))
    expected = dict.fromkeys("abcde", 0) | dict.fromkeys("vwxyz", 1)
    assert previous.assignments() == expected
    assert graph.cluster(EDGES, previous=previous).assignments() == expected


def test_a_rules_file():
    rows = [{"size": 4, "colour": "blue"}, {"size": 3, "colour": "blue"}, {"size": 4}]
    predictions = rules.RuleList.load(RELEASE / "rules.json").predict(rows)
    assert predictions == [("yes", 1), ("no", 2), ("no", 2)]
