"""Tells waiting parts how far the input has been read.

A sibling may lie in the backlog of any input partition, on any worker, and from inside a stage a
partition that is behind looks like one that is idle. So Kafka is asked, but only while a part is
overdue.
"""

import asyncio
import math
import time
from contextlib import suppress

from siftstream.errors import Unavailable
from siftstream.kafka.connection import OUTAGES
from siftstream.kafka.topics import Topic
from siftstream.runtime.runtime import Runtime
from siftstream.sms.stages.joining import PARTS, Joiner, progress_marker
from siftstream.sms.topics import SMS_INBOUND

_PERIOD_SECONDS = 0.5


async def report_progress(joiners: set[Joiner], wait: float, runtime: Runtime) -> None:
    # The input's ends at an earlier time. Passing them ends a wait whatever the timestamps say.
    earlier: tuple[float, list[int]] | None = None
    while True:
        await asyncio.sleep(_PERIOD_SECONDS)
        now = time.time()
        oldest = filter(None, [joiner.oldest for joiner in joiners.copy()])
        routes = [route for arrived, route in oldest if arrived + wait <= now]
        if not routes:
            earlier = None
            continue
        with suppress(Unavailable, *OUTAGES):
            sources = [stage.topic for stage in runtime.lanes["sms"].stages if stage.topic.external]
            ends, positions, unread = [], [], []
            for topic in SMS_INBOUND, *sources:
                for number, end in enumerate(await runtime.ends(topic)):
                    ends.append(end)
                    positions.append(at := await runtime.position("sms", topic, number))
                    unread.append(await _next_time(runtime, topic, number, at, end))
            markers = [progress_marker(now, min(unread))]
            if earlier and all(at >= end for at, end in zip(positions, earlier[1], strict=False)):
                markers.append(progress_marker(earlier[0], math.inf))
                earlier = None
            earlier = earlier or (now, ends)
            await runtime.forward(PARTS, [(r, None, marker) for r in routes for marker in markers])


async def _next_time(
    runtime: Runtime, topic: Topic, partition: int, position: int, end: int
) -> float:
    """The time of the first record that the filter has still to read."""
    reader = runtime.reader(topic, partition, position)
    while reader.position < end:
        if records := await reader.read(wait=0.1, max_bytes=1):
            return records[0].timestamp / 1000
    return math.inf
