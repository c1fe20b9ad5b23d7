"""The SMS lane's commands. Those here change a running deployment."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import orjson
import typer

from siftstream import sms
from siftstream.kafka.topics import Topic
from siftstream.program.client import Service
from siftstream.program.settings import KafkaSettings, with_settings
from siftstream.program.terminal import JsonFlag, print_rows
from siftstream.sms.model_cli import app
from siftstream.sms.topics import SMS_FEEDBACK

if TYPE_CHECKING:
    from siftstream.kafka.records import KeyValue
    from siftstream.sms.releases import Releases

__all__ = ["app", "records"]

Senders = Annotated[list[str], typer.Argument(help="Numbers, short codes or names.")]


def records(topic: Topic, path: Path) -> Iterator[tuple[bytes, bytes]]:
    """A file's messages for `send`. Only corrections keep their label."""
    import msgspec

    for message in sms.read_messages(path, labelled=topic == SMS_FEEDBACK):
        fields = {"id": message.id, "text": message.text} | message.fields
        if topic == SMS_FEEDBACK:
            fields["label"] = message.label
        yield str(message.id).encode(), msgspec.json.encode(fields)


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
    _print_dated(releases.rows(active=releases.names()[0]), as_json)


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


@app.command()
@with_settings(service=Service)
def allow(senders: Senders, service: Service, as_json: JsonFlag = False) -> None:
    """Deliver all that these senders send."""
    _put_on_list("allow", senders, service, as_json)


@app.command()
@with_settings(service=Service)
def block(senders: Senders, service: Service, as_json: JsonFlag = False) -> None:
    """Take all that these senders send for spam."""
    _put_on_list("block", senders, service, as_json)


@app.command()
@with_settings(service=Service)
def unlist(senders: Senders, service: Service) -> None:
    """Take senders off the allow or block list."""
    for sender in senders:
        service.request("DELETE", "/v1/sms/senders", sender=sender)


@app.command("senders")
@with_settings(service=Service)
def list_senders(service: Service, as_json: JsonFlag = False) -> None:
    """Show the allow and block lists."""
    # The largest page, so that the lists are read at one moment.
    _print_dated(list(service.pages("/v1/sms/senders", 200_000, "senders")), as_json)


def _put_on_list(which: str, senders: list[str], service: Service, as_json: bool) -> None:
    entries = [{"sender": sender, "list": which} for sender in senders]
    _print_dated(orjson.loads(service.request("POST", "/v1/sms/senders", entries)), as_json)


def _print_dated(rows: list[dict[str, Any]], as_json: bool) -> None:
    for row in rows:
        if row["time"]:
            row["time"] = datetime.fromtimestamp(row["time"], UTC).isoformat(timespec="seconds")
    print_rows(rows, as_json)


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
