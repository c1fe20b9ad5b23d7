"""A dead letter is the refused key and bytes, with headers that say why and from where."""

from dataclasses import dataclass

from siftstream.errors import Refused
from siftstream.kafka.records import Headers, Record
from siftstream.kafka.topics import Topic
from siftstream.runtime.records import Forwarded

DEAD_LETTERS = Topic("dead-letters", retention_days=30, partitions=1)

# Our headers come first; the record's own follow the last of ours.
_LAST_HEADER = "timestamp"
_KEPT_OF_TOO_LARGE = 1024


@dataclass(frozen=True)
class DeadLetter:
    lane: str
    stage: str
    cause: str
    detail: str
    record: Forwarded
    truncated: bool = False

    @classmethod
    def of(cls, lane: str, stage: str, record: Forwarded, refusal: Refused) -> "DeadLetter":
        return cls(lane, refusal.stage or stage, refusal.cause, str(refusal)[:1000], record)

    def summary(self) -> dict[str, object]:
        record = self.record
        return {
            "lane": self.lane,
            "cause": self.cause,
            "detail": self.detail,
            "topic": record.origin_topic,
            "partition": record.origin_partition,
            "offset": record.origin_offset,
            "timestamp": record.timestamp,
            "truncated": self.truncated,
            "key": None if record.key is None else record.key.decode(errors="replace"),
            "value": None if record.value is None else record.value.decode(errors="replace"),
        }

    def fits(self, max_bytes: int) -> bool:
        record = self.record
        size = len(record.key or b"") + len(record.value or b"")
        size += sum(len(name.encode()) + len(it or b"") + 10 for name, it in record.headers)
        return size + 16 * 1024 <= max_bytes or size <= _KEPT_OF_TOO_LARGE

    def encode(self, max_bytes: int) -> tuple[bytes | None, bytes | None, Headers]:
        """One too large for the topic keeps its first bytes; its offset leads to the rest."""
        record = self.record
        key, value, own_headers = record.key, record.value, record.headers
        truncated = not self.fits(max_bytes)
        if truncated:
            key, value = key and key[:_KEPT_OF_TOO_LARGE], value and value[:_KEPT_OF_TOO_LARGE]
            own_headers = []
        ours = {
            "cause": self.cause,
            "detail": self.detail,
            "topic": record.origin_topic,
            "partition": record.origin_partition,
            "offset": record.origin_offset,
            "lane": self.lane,
            "stage": self.stage,
            "route": record.route,
            "truncated": str(truncated or self.truncated).lower(),
            _LAST_HEADER: record.timestamp,
        }
        headers: Headers = [(name, str(it).encode(errors="replace")) for name, it in ours.items()]
        return key, value, headers + own_headers

    @classmethod
    def read(cls, record: Record, partition: int) -> "DeadLetter":
        """Like `decode`, but a record that something else wrote is a letter of no lane."""
        try:
            return cls.decode(record)
        except Refused as refusal:
            place = DEAD_LETTERS.name, partition, record.offset
            stranger = Forwarded("", record.key, record.value, [], record.timestamp, *place)
            return cls.of("", "", stranger, refusal)

    @classmethod
    def decode(cls, letter: Record) -> "DeadLetter":
        """Raises `Refused` for a record that something else put on the topic."""
        try:
            end = [name for name, _ in letter.headers].index(_LAST_HEADER) + 1
            ours = {name: (content or b"").decode() for name, content in letter.headers[:end]}
            record = Forwarded(
                ours["route"],
                letter.key,
                letter.value,
                letter.headers[end:],
                int(ours["timestamp"]),
                ours["topic"],
                int(ours["partition"]),
                int(ours["offset"]),
                replayed=True,
            )
            truncated = ours["truncated"] == "true"
            return cls(
                ours["lane"], ours["stage"], ours["cause"], ours["detail"], record, truncated
            )
        except (KeyError, ValueError):
            raise Refused("not_a_letter", "the record lacks a dead letter's headers") from None
