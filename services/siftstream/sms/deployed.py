"""A deployment's shared state, for commands that read or change it in Kafka."""

from collections.abc import Sequence

from siftstream.broker.discovery import with_brokers
from siftstream.kafka import commands
from siftstream.kafka.catalog import ensure_topics
from siftstream.kafka.records import KeyValue
from siftstream.program.settings import KafkaSettings
from siftstream.runtime import Followed
from siftstream.runtime.audit import audit_command
from siftstream.sms import shared_state
from siftstream.sms.live.corrections import Correction
from siftstream.sms.releases import MODELS, Releases
from siftstream.sms.replica import corrections_table


def catch_up(kafka: KafkaSettings, followed: Sequence[Followed]) -> None:
    """Read each topic to its end, as a worker does before it starts."""
    kafka = with_brokers(kafka)

    async def read() -> None:
        await ensure_topics(kafka, [each.topic for each in followed])
        for each in followed:
            async for records in commands.watch(kafka, each.topic.name):
                each.apply(records)

    commands.run(kafka, read())


def releases(kafka: KafkaSettings) -> Releases:
    held = Releases()
    catch_up(kafka, [Followed(MODELS, held.apply)])
    return held


def corrections(kafka: KafkaSettings) -> list[Correction]:
    held = corrections_table()
    catch_up(kafka, [Followed(shared_state.CORRECTIONS, held.apply)])
    return list(held.items.values())


def write_releases(
    kafka: KafkaSettings, records: list[KeyValue], command: str, **facts: object
) -> None:
    """The audit gets the `command` and its `facts`."""
    kafka = with_brokers(kafka)
    commands.run(kafka, commands.send(kafka, MODELS, records))
    audit_command(kafka, command, facts)
