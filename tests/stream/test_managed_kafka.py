"""A Kafka that caps batches and sets quotas, as managed ones do."""

import asyncio
import subprocess

import pytest

from siftstream.broker import embedded
from siftstream.broker.java import java_command
from siftstream.kafka.catalog import ensure_topics
from siftstream.kafka.topics import MIB, Topic
from siftstream.program.settings import KafkaSettings
from tests.support.deployment import Deployment
from tests.support.quotas import quota

POLICY = """
public class Cap implements org.apache.kafka.server.policy.CreateTopicPolicy {
    public void validate(RequestMetadata topic) {
        if (Long.parseLong(topic.configs().getOrDefault("max.message.bytes", "0")) > 8388608)
            throw new org.apache.kafka.common.errors.PolicyViolationException("8 MiB at most");
    }
    public void configure(java.util.Map<String, ?> settings) {}
    public void close() {}
}
"""


@pytest.fixture(scope="module")
def managed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("managed")
    java, _, jars = java_command()
    (folder / "Cap.java").write_text(POLICY)
    compiler = [java, "-cp", jars, "-m", "jdk.compiler/com.sun.tools.javac.Main"]
    subprocess.run([*compiler, folder / "Cap.java"], check=True)
    properties = {"create.topic.policy.class.name": "Cap", "quota.window.num": 2}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(embedded, "java_command", lambda: (java, "-cp", f"{jars}:{folder}"))
        with embedded.EmbeddedKafka(folder, properties=properties) as kafka:
            yield kafka.address


def test_topics_are_created_within_the_cap(managed, caplog):
    topics = [Topic("large", max_bytes=51 * MIB), Topic("usual"), Topic("small", max_bytes=MIB)]
    catalog = asyncio.run(ensure_topics(KafkaSettings(managed), topics))
    assert [catalog[topic].max_bytes for topic in topics] == [8 * MIB, 8 * MIB, MIB]
    assert [record.topic for record in caplog.records if "caps" in record.message] == ["large"]


def test_quotas_slow_a_worker_and_tail_but_break_neither(managed, tmp_path, start_tally):
    with Deployment(managed, "", tmp_path) as site:
        worker = start_tally(site, "--partitions", "1")
        with quota(managed, consumer_byte_rate=3 * MIB, producer_byte_rate=3 * MIB):
            site.send("tally.in", [{"n": n, "pad": "x" * 2000} for n in range(4000)])
            totals = site.read_json("tally.totals", at_least=4000)
            shown = site.run("tail", "tally.totals", "--no-follow")
        assert [(row["n"], row["total"]) for row in totals] == [(n, n + 1) for n in range(4000)]
        assert shown.stdout.count("\n") == 4000
        assert "quota" in worker.log()
        assert "quota" in shown.stderr
        assert worker.metric("siftstream_partition_failures_total") == 0
        assert "caps" not in worker.log(), "a lane of small records asked for large batches"
