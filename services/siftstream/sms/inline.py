"""Judges messages while their sender waits, and records the verdicts afterwards."""

import asyncio
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from siftstream.errors import Unavailable
from siftstream.kafka.topics import MIB
from siftstream.runtime import Output
from siftstream.runtime.runtime import Runtime
from siftstream.sms import metrics
from siftstream.sms.firewall import Firewall
from siftstream.sms.live.judge import Judgement
from siftstream.sms.live.messages import Messages
from siftstream.sms.records import closings
from siftstream.sms.stages.verdicts import count, summarise
from siftstream.verdicts.topics import SMS_INLINE

_MAX_WAITING_BYTES = 128 * MIB
_BYTES_A_BATCH = 8 * MIB
# What a call's arrays take in memory, and a message's fields beside its text.
_CALL_BYTES, _MESSAGE_BYTES = 2500, 300
# In the record, in its text, and as a code point.
_BYTES_A_CHARACTER = 6
_PERIOD_SECONDS = 0.1


class _Call(NamedTuple):
    messages: Messages
    bodies: Sequence[bytes]
    judgement: Judgement
    size: int


class Inline:
    """Any thread may call `judge`."""

    def __init__(self, firewall: Firewall) -> None:
        self._firewall = firewall
        self._waiting: deque[_Call] = deque()
        self._size = 0
        self._lock, self._writing = threading.Lock(), asyncio.Lock()

    def judge(self, messages: Messages, bodies: Sequence[bytes]) -> Judgement:
        """`bodies` are the JSON records to keep, each without its closing brace.

        It never waits for Kafka, and raises `Unavailable` only while the filter starts.
        """
        judgement = self._firewall.ready_judge().judge(messages)
        count(metrics.CLASSIFIED, judgement)
        size = (
            _CALL_BYTES + _MESSAGE_BYTES * len(bodies) + _BYTES_A_CHARACTER * sum(map(len, bodies))
        )
        with self._lock:
            if self._size + size > _MAX_WAITING_BYTES:
                metrics.UNRECORDED.inc(len(bodies))
            else:
                self._waiting.append(_Call(messages, bodies, judgement, size))
                self._size += size
        return judgement

    async def keep_recording(self, runtime: Runtime) -> None:
        while True:
            await asyncio.sleep(_PERIOD_SECONDS)
            with suppress(Unavailable):
                await self.flush(runtime)

    async def flush(self, runtime: Runtime) -> None:
        """Write all that waits. What Kafka does not confirm waits on."""
        async with self._writing:
            with self._lock:
                calls = list(self._waiting)
            if not calls:
                return
            outputs = await asyncio.to_thread(lambda: list(map(self._output, _batches(calls))))
            await _write(runtime, outputs)
            with self._lock:
                self._size -= sum(self._waiting.popleft().size for _ in calls)

    def _output(self, calls: Sequence[_Call]) -> Output:
        out, judgement = Output(SMS_INLINE.name), Judgement.joined([c.judgement for c in calls])
        bodies = [body for call in calls for body in call.bodies]
        out.emitted[SMS_INLINE] = [
            (None, body + closing, [])
            for body, closing in zip(bodies, closings(judgement), strict=True)
        ]
        messages = Messages.joined([call.messages for call in calls])
        summarise(self._firewall, messages, bodies.__getitem__, judgement, out)
        return out


def _batches(calls: Sequence[_Call]) -> Iterator[list[_Call]]:
    """Runs of calls that can be joined."""
    batch: list[_Call] = []
    size = 0
    for call in calls:
        if batch and (size >= _BYTES_A_BATCH or call.judgement.model != batch[0].judgement.model):
            yield batch
            batch, size = [], 0
        batch.append(call)
        size += call.size
    yield batch


async def _write(runtime: Runtime, outputs: Sequence[Output]) -> None:
    """All at once: on a loop that the proxy keeps busy, writes in turn would fall behind it."""
    writes = []
    for out in outputs:
        for topic, emitted in out.emitted.items():
            writes.append(runtime.publish(topic, [(key, value) for key, value, _ in emitted]))
        for work, forwarded in out.forwarded.items():
            writes.append(
                runtime.forward(work, [(r.route, r.key, r.value or b"") for r in forwarded])
            )
    await asyncio.gather(*writes)
    for out in outputs:
        for hook in out.commit_hooks:
            hook()
