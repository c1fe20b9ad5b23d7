"""The filter's one sample of its verdicts, which can come at 200,000 a second."""

from collections.abc import Iterable, Iterator
from typing import Annotated

import msgspec

from siftstream.kafka.records import Record
from siftstream.kafka.topics import Topic

SMS_SAMPLE = Topic("sms.sample", partitions=1)
MAX_SAMPLED_CHARACTERS = 4000


class Sampled(msgspec.Struct, frozen=True, gc=False):
    """A record of `sms.sample`. A name is empty if the message had none."""

    text: str
    # What the filter takes it for, also where shadow mode delivered it.
    verdict: Annotated[str, msgspec.Meta(pattern="^(ham|spam)$")]
    # How many messages it stands for.
    weight: Annotated[float, msgspec.Meta(ge=1, le=1e9)] = 1.0
    # The message's record time, in seconds.
    time: float = 0.0
    id: str = ""
    sender: str = ""
    recipient: str = ""
    customer: str = ""
    score: float = 0.0
    model: str = ""
    reason: str | None = None
    # The filter's `--sms-region`, by which national numbers are read.
    region: str | None = None
    # The message's other fields, as far as they are plain values.
    fields: dict[str, str | int | float | bool | None] = {}

    @property
    def spam(self) -> bool:
        return self.verdict == "spam"


_decode = msgspec.json.Decoder(Sampled).decode


def read_sample(records: Iterable[Record]) -> Iterator[tuple[Record, Sampled]]:
    """Leaves out what the filter did not write."""
    for record in records:
        try:
            yield record, _decode(record.value or b"")
        except (msgspec.DecodeError, UnicodeDecodeError):
            continue
