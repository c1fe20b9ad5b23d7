"""Puts a blocked message on `sms.ham` when an operator asks, and only the first time."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec

from siftstream.formats import Format
from siftstream.kafka.records import Outgoing
from siftstream.kafka.topics import Topic, state_topic, work_topic
from siftstream.runtime import Forwarded, Output, Processor, Record
from siftstream.sms import metrics
from siftstream.sms.policy_state import RELEASED
from siftstream.verdicts.topics import SMS_HAM

REQUESTS = replace(work_topic("sms-releases"), partitions=1)
DONE = replace(state_topic("sms-releases"), partitions=1)

_REQUEST, _RELEASE = Format("sms-release-request", 1), Format("sms-release", 1)


def release_key(topic: Topic, partition: int, record: Record) -> bytes:
    """The time tells it from a record at the same offset of a topic that was made anew."""
    return f"{topic.name}/{partition}/{record.offset}/{record.timestamp}".encode()


def release_request(records: dict[bytes, Outgoing]) -> bytes:
    """All parts of a message, each under its `release_key`, as they are to be delivered."""
    return _REQUEST.seal(msgspec.msgpack.encode(records))


class Releaser(Processor):
    def restore(self, state: dict[bytes, bytes]) -> None:
        self._done = set(state)

    def process(self, records: Sequence[Forwarded], out: Output) -> None:
        for record in records:
            request = _REQUEST.unseal(record.value or b"")
            for key, outgoing in msgspec.msgpack.decode(
                request, type=dict[bytes, Outgoing]
            ).items():
                if key not in self._done:
                    self._done.add(key)
                    out.emit(SMS_HAM, *outgoing)
                    out.put(key, _RELEASE.seal(b""))
                    out.emit(RELEASED, key, _RELEASE.seal(b""))
                    out.on_commit(metrics.RELEASED.inc)
