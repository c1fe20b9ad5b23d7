"""The SMS lane's commands."""

from collections.abc import Iterator
from pathlib import Path

from siftstream.sms.model_cli import app
from siftstream.topics import SMS_FEEDBACK, Topic

__all__ = ["app", "records"]


def records(topic: Topic, path: Path) -> Iterator[tuple[bytes, bytes]]:
    """A file's messages for `send`. Only corrections keep their label."""
    import msgspec

    from siftstream.sms.reading import read_messages

    for message in read_messages(path, labelled=topic == SMS_FEEDBACK):
        fields = {"id": message.id, "text": message.text} | message.fields
        if topic == SMS_FEEDBACK:
            fields["label"] = message.label
        yield str(message.id).encode(), msgspec.json.encode(fields)
