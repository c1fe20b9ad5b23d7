"""The SMS lane's commands, put together."""

from collections.abc import Iterator
from pathlib import Path

from siftstream.kafka.topics import Topic
from siftstream.records.options import Reading
from siftstream.sms import (
    attacks_cli,
    learning_cli,
    policy_cli,
    review_cli,
    simulation_cli,
    traffic_cli,
)
from siftstream.sms.model_cli import app
from siftstream.sms.topics import SMS_FEEDBACK

__all__ = ["app", "records"]

for part in (simulation_cli, review_cli, learning_cli, policy_cli, attacks_cli, traffic_cli):
    app.add_typer(part.app)


def records(topic: Topic, path: Path, reading: Reading) -> Iterator[tuple[bytes, bytes]]:
    from siftstream.sms.reading import keyed_records

    return keyed_records(path, reading, labelled=topic == SMS_FEEDBACK)
