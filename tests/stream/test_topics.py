"""Topics that are missing, weak, changed, cut short or made anew."""

import asyncio
import signal

import pytest
from confluent_kafka import ConsumerGroupTopicPartitions, TopicPartition
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from siftstream.errors import Unavailable, UserError
from siftstream.kafka import creation
from siftstream.kafka.catalog import ensure_topics
from siftstream.kafka.creation import Durability
from siftstream.kafka.topics import AUDIT, DAY_MS, Topic, state_topic
from siftstream.program.settings import KafkaSettings
from siftstream.runtime import metrics, session
from siftstream.runtime.runtime import Runtime
from tests.support.deployment import eventually

RESETS = "siftstream_topic_resets_total"


def numbers(deployment, count):
    return sorted(row["n"] for row in deployment.read_json("tally.totals", at_least=count))


def send_numbers(deployment, start, end):
    deployment.send("tally.in", [{"n": n} for n in range(start, end)])


def recreate(deployment, topic, **config):
    name = deployment.prefix + topic
    deployment.admin.delete_topics([name])[name].result()
    deployment.create_topic(topic, 1, **config)


def test_a_recreated_input_is_read_whole_and_reported(deployment, start_tally):
    worker = start_tally(deployment, "--partitions", "1")
    send_numbers(deployment, 0, 50)
    numbers(deployment, 50)

    worker.process.send_signal(signal.SIGSTOP)
    recreate(deployment, "tally.in")
    send_numbers(deployment, 50, 150)
    worker.process.send_signal(signal.SIGCONT)
    assert numbers(deployment, 150) == list(range(150))
    assert worker.metric(RESETS, cause="recreated") > 0
    assert "made anew" in worker.log()

    # Now with no worker to see it happen, and for a stage with state too.
    worker.stop()
    recreate(deployment, "tally.in")
    recreate(deployment, "siftstream.tally.work")
    send_numbers(deployment, 150, 400)
    worker = start_tally(deployment)
    assert numbers(deployment, 400) == list(range(400))
    assert worker.metric(RESETS, cause="recreated") == 2


def test_a_position_outlives_the_group_and_one_past_the_end_is_reported(deployment, start_tally):
    worker, group = start_tally(deployment), deployment.prefix + "siftstream-tally"
    send_numbers(deployment, 0, 5)
    numbers(deployment, 5)
    worker.stop()
    # Kafka does the same to a group whose offsets have expired.
    deployment.admin.delete_consumer_groups([group])[group].result()
    send_numbers(deployment, 5, 7)
    worker = start_tally(deployment)
    assert numbers(deployment, 7) == list(range(7))
    assert worker.metric(RESETS) == 0

    worker.stop()
    beyond = [TopicPartition(deployment.prefix + "tally.in", 0, 1000)]
    offsets = ConsumerGroupTopicPartitions(group, beyond)
    deployment.admin.alter_consumer_group_offsets([offsets])[group].result()
    worker = start_tally(deployment)
    assert numbers(deployment, 14) == sorted([*range(7)] * 2)
    assert worker.metric(RESETS, cause="truncated") == 1
    assert "the log ends before our position" in worker.log()


def test_a_raised_limit_is_noticed(deployment, start_tally):
    deployment.create_topic("tally.totals", 1, max_message_bytes=10_000)
    start_tally(deployment, "--partitions", "1")
    deployment.send("tally.in", [{"pad": "x" * 20_000}])
    assert deployment.dead_letters(at_least=1)[0]["cause"] == "too_large"

    raised = ConfigEntry("max.message.bytes", "99999", incremental_operation=AlterConfigOpType.SET)
    topic = ConfigResource(
        "topic", deployment.prefix + "tally.totals", incremental_configs=[raised]
    )
    deployment.admin.incremental_alter_configs([topic])[topic].result()
    eventually(lambda: deployment.run("replay") and deployment.read("tally.totals"))


def test_retention_is_set_on_new_topics_and_changed_only_when_asked(deployment):
    topics = [Topic("a"), Topic("b", retention_days=30), state_topic("c")]

    def days(setting):
        kafka = KafkaSettings(deployment.brokers, deployment.prefix, retention_days=setting)
        catalog = asyncio.run(ensure_topics(kafka, topics))
        return [catalog[topic].retention_ms // DAY_MS for topic in topics]

    assert days("a=2") == [2, 30, 7]
    eventually(lambda: days("3, a=90") == [90, 3, 7])
    assert days("") == [90, 3, 7]
    with pytest.raises(UserError, match="DAYS or TOPIC=DAYS"):
        days("a=0")


def test_the_audit_keeps_its_retention_unless_it_is_named():
    assert KafkaSettings(retention_days="3").retention_of(AUDIT.name) is None
    assert KafkaSettings(retention_days="3,audit=90").retention_of(AUDIT.name) == 90


async def three_copies(*_):
    return Durability(3, 2)


def test_no_topic_is_created_until_enough_brokers_have_joined(deployment, monkeypatch):
    monkeypatch.setattr(creation, "intended_durability", three_copies)
    kafka = KafkaSettings(deployment.brokers, deployment.prefix)
    with pytest.raises(Unavailable, match="set up for 3 replicas"):
        asyncio.run(ensure_topics(kafka, [Topic("a")]))
    assert deployment.prefix + "a" not in deployment.admin.list_topics().topics


def test_weak_topics_are_reported(deployment, monkeypatch, caplog):
    monkeypatch.setattr(session, "intended_durability", three_copies)

    async def run_until_reported():
        runtime = Runtime(KafkaSettings(deployment.brokers, deployment.prefix), [], "127.0.0.1:1")
        running = asyncio.create_task(runtime.run())
        while "less safe" not in caplog.text:
            await asyncio.sleep(0.05)
        running.cancel()

    asyncio.run(run_until_reported())
    weak = [record.topic for record in caplog.records if "less safe" in record.message]
    assert deployment.prefix + "dead-letters" in weak
    assert metrics.WEAK_TOPICS.collect()[0].samples[0].value == len(weak)
