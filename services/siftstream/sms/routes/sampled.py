"""Reads the newest of the filter's sample, so that any worker knows the traffic of all."""

import asyncio

from siftstream.runtime import Record
from siftstream.runtime.runtime import Runtime
from siftstream.runtime.scanning import between
from siftstream.verdicts.sample import SMS_SAMPLE, Sampled, read_sample

# Offsets, of which Kafka's transaction markers take up to half.
_STRETCH = 20_000


async def recent_sample(runtime: Runtime) -> list[tuple[Record, Sampled]]:
    """The newest first."""
    end = (await runtime.ends(SMS_SAMPLE))[0]
    records = await between(runtime, SMS_SAMPLE, 0, range(max(0, end - _STRETCH), end))
    return await asyncio.to_thread(lambda: list(read_sample(reversed(records))))
