"""Users' topics, which have no prefix of ours, read by a real worker."""

import os
import signal

import pytest
from confluent_kafka.admin import ConfigResource

from siftstream.program.client import Service
from tests.sources.registry import LOGIN, MockRegistry, record_schema
from tests.support.deployment import Deployment, eventually

DECLARATION = """
[[source]]
topic = "{0}texts"
into = "sms.inbound"
fields = {{id = "key", text = "value.sms.{1}", sender = "header.from"}}

[[source]]
topic = "{0}tickets"
into = "docs.inbound"
collection = "desk"
format = "avro"
fields = {{id = "key", text = "value.body", author = "value.by"}}
"""
TICKET = record_schema("Ticket", body="string", by="string")


@pytest.fixture
def theirs(deployment):
    with Deployment(deployment.brokers, f"user-{deployment.prefix}", deployment.folder) as theirs:
        yield theirs


def test_topics_are_read_once_through_outages_and_left_as_they_are(deployment, theirs, tmp_path):
    theirs.create_topic("texts", 2, retention_ms=10**9)
    theirs.create_topic("tickets", 1, cleanup_policy="compact")
    with MockRegistry() as registry:

        def start(text_field):
            (tmp_path / "sources.toml").write_text(DECLARATION.format(theirs.prefix, text_field))
            return deployment.start(
                *("--lanes", "sms,docs", "--partitions", 1, "--retention-days", 2),
                *("--sources", tmp_path / "sources.toml", "--schema-registry", registry.url),
                environment=os.environ | {"SIFTSTREAM_SCHEMA_REGISTRY_LOGIN": LOGIN},
            )

        def members():
            listed = service.get("/v1/docs/collections")
            found = service.members("docs", "desk") if "desk" in str(listed) else ()
            return {member["id"]: member["metadata"] for member in found}

        for key in "ab":
            ticket = registry.serialise(TICKET, {"body": "The printer jams", "by": key.upper()})
            theirs.send("tickets", [ticket], key=key)
        theirs.send("tickets", [None], key="a")
        theirs.send("texts", [{"sms": {"body": f"Hi {n}"}} for n in range(500)], partition=1)
        theirs.send("texts", [{"sms": {"text": "Late"}}], key="m", headers={"from": "Ana"})
        registry.failure = 503
        worker = start("body")
        # The registry's outage holds up neither another source nor the lane's own input.
        deployment.send("docs.inbound", [{"id": "own", "text": "Hello"}])
        deployment.read("docs.assignments", at_least=1)
        [letter] = deployment.dead_letters(at_least=1)
        assert (letter["topic"], letter["cause"]) == (f"{theirs.prefix}texts", "missing_field")
        eventually(lambda: registry.failures > 1)
        assert worker.readiness()["ready"]
        deployment.read("sms.ham", "sms.spam", at_least=500)
        worker.stop(signal.SIGKILL)

        worker = start("text")
        service, registry.failure = Service(worker.url), None
        eventually(lambda: members() == {"b": {"author": "B"}})
        deployment.run("replay")
        verdicts = deployment.read_json("sms.ham", "sms.spam", at_least=501)
        assert sorted(v["text"] for v in verdicts) == sorted(
            ["Late", *(f"Hi {n}" for n in range(500))]
        )
        assert [(v["id"], v["sender"]) for v in verdicts if "id" in v] == [("m", "Ana")]
        assert len(deployment.dead_letters()) == 1

    resource = ConfigResource("topic", f"{theirs.prefix}texts")
    config = theirs.admin.describe_configs([resource])[resource].result()
    assert config["retention.ms"].value == str(10**9)

    # A topic that its owner deletes stops nothing else, and is read again once it is back.
    theirs.admin.delete_topics([resource.name])[resource.name].result()
    eventually(lambda: "going on without it" in worker.log())
    worker.wait_until_ready()
    assert resource.name not in theirs.admin.list_topics().topics
    theirs.create_topic("texts", 1)
    theirs.send("texts", [{"sms": {"text": "Back"}}])
    assert len(deployment.read("sms.ham", "sms.spam", at_least=502)) == 502


def started_with_source(deployment, tmp_path, topic):
    (tmp_path / "sources.toml").write_text(
        f'[[source]]\ntopic = "{deployment.prefix}{topic}"\ninto = "graph.edges"\n'
        'fields = {source = "value.a", target = "value.b"}'
    )
    flags = "--lanes", "graph", "--partitions", 1, "--sources", tmp_path / "sources.toml"
    return deployment.start(*flags, ready=False)


def test_one_of_our_own_topics_is_refused_at_the_start(deployment, tmp_path):
    worker = started_with_source(deployment, tmp_path, "audit")
    assert worker.process.wait(240) == 2
    assert "siftstream has a topic named" in worker.log()


def test_a_worker_starts_without_a_missing_topic_and_names_it(deployment, tmp_path):
    worker = started_with_source(deployment, tmp_path, "later")
    worker.wait_until_ready()
    assert f"{deployment.prefix}later" in worker.log()
    assert f"{deployment.prefix}later" not in deployment.admin.list_topics().topics
