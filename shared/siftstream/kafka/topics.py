"""A topic as a lane declares it, and how a missing one is created."""

from dataclasses import dataclass

MIB = 2**20
DAY_MS = 24 * 3600 * 1000
# A 16 MiB document may triple in size when JSON escapes it.
DOCUMENT_BYTES = 50 * MIB


@dataclass(frozen=True)
class Topic:
    name: str
    compacted: bool = False
    retention_days: int = 7
    max_bytes: int = 8 * MIB
    partitions: int | None = None
    # A user's own topic, which is only read: never created, altered or prefixed.
    external: bool = False

    def full_name(self, prefix: str) -> str:
        return self.name if self.external else prefix + self.name

    @property
    def holds_state(self) -> bool:
        return self.compacted and self.name.startswith("siftstream.")

    def config(self) -> dict[str, str]:
        config: dict[str, object] = {"max.message.bytes": self.max_bytes}
        if self.compacted:
            # Small segments keep a restore short; the lag bounds how long deleted data lingers.
            config |= {
                "cleanup.policy": "compact",
                "segment.bytes": max(64 * MIB, 2 * self.max_bytes),
                "max.compaction.lag.ms": DAY_MS,
            }
        else:
            config |= {"cleanup.policy": "delete", "retention.ms": self.retention_days * DAY_MS}
        return {name: str(value) for name, value in config.items()}


def work_topic(name: str, max_bytes: int = 8 * MIB) -> Topic:
    """Where `Output.forward` brings records that share state together."""
    return Topic(f"siftstream.{name}.work", max_bytes=max_bytes)


def state_topic(name: str, max_bytes: int = 8 * MIB) -> Topic:
    """Partitioned like the work topic, so that state moves with its partition."""
    return Topic(f"siftstream.{name}.state", compacted=True, max_bytes=max_bytes)


def shared_topic(name: str, max_bytes: int = 8 * MIB) -> Topic:
    """State that every worker follows."""
    return Topic(f"siftstream.{name}.shared", compacted=True, max_bytes=max_bytes, partitions=1)


# Who changed or searched for what; every worker writes to it.
AUDIT = Topic("audit", retention_days=400, partitions=1)
