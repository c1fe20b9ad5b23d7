"""The SMS lane's commands. Those here change a running deployment."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import orjson
import typer

from siftstream import sms
from siftstream.kafka.topics import Topic
from siftstream.program.client import Service
from siftstream.program.settings import KafkaSettings, with_settings
from siftstream.program.terminal import JsonFlag, print_rows
from siftstream.records.options import Reading
from siftstream.sms import policy_cli, traffic_cli
from siftstream.sms.model_cli import app
from siftstream.sms.policy_cli import print_dated
from siftstream.sms.topics import SMS_FEEDBACK

if TYPE_CHECKING:
    from siftstream.kafka.records import KeyValue
    from siftstream.sms.releases import Releases

__all__ = ["app", "records"]

app.add_typer(policy_cli.app)
app.add_typer(traffic_cli.app)


def records(topic: Topic, path: Path, reading: Reading) -> Iterator[tuple[bytes, bytes]]:
    from siftstream.sms.reading import keyed_records

    return keyed_records(path, reading, labelled=topic == SMS_FEEDBACK)


@app.command()
@with_settings(kafka=KafkaSettings)
def publish(
    model: Annotated[Path, typer.Argument(help="A model file from `sms train`.")],
    kafka: KafkaSettings,
    as_json: JsonFlag = False,
) -> None:
    """Switch every worker to a model, with no restart."""
    loaded = sms.Model.load(model)
    _write(kafka, _releases(kafka).publishing(loaded, time.time()))
    print_rows([{"model": loaded.name}], as_json)


@app.command()
@with_settings(kafka=KafkaSettings)
def restore(
    kafka: KafkaSettings,
    model: Annotated[
        str | None, typer.Argument(help="A name from `sms models`. Without it, the one before.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Switch every worker back to an earlier model."""
    name, record = _releases(kafka).restoring(model, time.time())
    _write(kafka, [record])
    print_rows([{"model": name}], as_json)


@app.command()
@with_settings(kafka=KafkaSettings)
def models(kafka: KafkaSettings, as_json: JsonFlag = False) -> None:
    """List the published models, the one in use first."""
    releases = _releases(kafka)
    print_dated(releases.rows(active=releases.names()[0]), as_json)


@app.command()
@with_settings(service=Service)
def correct(
    label: Annotated[str, typer.Argument(help="ham or spam.")],
    text: str,
    service: Service,
    as_json: JsonFlag = False,
) -> None:
    """Give the right verdict for a text and its near duplicates."""
    answer = service.request("POST", "/v1/sms/corrections", {"label": label, "text": text})
    print_rows([{"correction": each} for each in orjson.loads(answer)["corrections"]], as_json)


def _releases(kafka: KafkaSettings) -> "Releases":
    from siftstream.broker.discovery import with_brokers
    from siftstream.kafka import commands
    from siftstream.kafka.catalog import ensure_topics
    from siftstream.sms.releases import MODELS, Releases

    kafka, releases = with_brokers(kafka), Releases()

    async def read() -> None:
        await ensure_topics(kafka, [MODELS])
        async for records in commands.watch(kafka, MODELS.name):
            releases.apply(records)

    commands.run(kafka, read())
    return releases


def _write(kafka: KafkaSettings, records: list["KeyValue"]) -> None:
    from siftstream.broker.discovery import with_brokers
    from siftstream.kafka import commands
    from siftstream.sms.releases import MODELS

    kafka = with_brokers(kafka)
    commands.run(kafka, commands.send(kafka, MODELS, records))
