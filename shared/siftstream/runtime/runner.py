"""Runs one lane for as long as the brokers can be reached."""

import asyncio
import logging
from collections.abc import Sequence
from functools import partial

from siftstream.kafka.connection import OUTAGES, Client, Partition, describe, explain
from siftstream.kafka.groups import committed_lag, stay_in_group
from siftstream.kafka.reader import LONG_POLL_SECONDS, Reader
from siftstream.kafka.records import Record
from siftstream.runtime import step
from siftstream.runtime.owner import LaneContext, Owner
from siftstream.runtime.topology import Followed, Topology, group_of

log = logging.getLogger(__name__)

_FINISH_SECONDS = 20


class LaneRunner:
    def __init__(
        self,
        lane: Topology,
        context: LaneContext,
        client: Client,
        followed_positions: dict[Partition, int],
    ) -> None:
        self.owners: dict[Partition, Owner] = {}
        self._lane, self._context, self._client = lane, context, client
        self._followed_positions = followed_positions
        self._stages = {context.catalog[stage.topic].name: stage for stage in lane.stages}
        self._tasks: dict[Owner, asyncio.Task[None]] = {}
        self._problem: str | None = "catching up on shared state"
        self._finishing = False

    @property
    def problem(self) -> str | None:
        """Why the lane is not ready, if it is not."""
        return self._problem or next((o.problem for o in self.owners.values() if o.problem), None)

    async def run(self, address: str) -> None:
        """Ends only when cancelled. A lane that fails starts again and leaves the others be."""
        while True:
            try:
                await self._run(address)
            except* Exception as failures:
                error = failures.exceptions[0]
                outage = isinstance(error, OUTAGES)
                self._problem = explain(error)
                cause = describe(error) if outage else type(error).__name__
                extra = {"lane": self._lane.name, "cause": cause}
                log.error("restarting the lane", extra=extra, exc_info=None if outage else error)
            await asyncio.sleep(2)

    async def finish(self) -> None:
        """Let the batches in hand commit."""
        self._finishing = True
        for owner, task in self._tasks.items():
            owner.stop(still_ours=owner.partition in self.owners)
            if owner.problem:
                task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks.values(), timeout=_FINISH_SECONDS)

    async def lag(self, ends: dict[Partition, int]) -> int:
        total = 0
        for partition, owner in list(self.owners.items()):
            end = ends.get(partition, 0)
            lag = owner.lag(end)
            if lag is None:
                group = self._context.kafka.prefix + group_of(self._lane.name)
                lag = await committed_lag(self._client, group, partition, end)
            total += lag
        return total

    async def _run(self, address: str) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                for followed in self._lane.followed:
                    for partition in self._context.catalog[followed.topic].all_partitions():
                        start = self._followed_positions.get(partition, 0)
                        reader = Reader(self._client, partition, start)
                        async for records in reader.to_end():
                            await self._apply(followed, reader, records)
                        tasks.create_task(self._follow(followed, reader))
                self._problem = "warming up"
                for stage in self._lane.stages:
                    await self._context.agent.run(partial(step.probe, stage))
                await self._context.agent.run(self._lane.warm_up)
                self._problem = "joining its group"
                kafka = self._context.kafka
                group = group_of(self._lane.name)
                await stay_in_group(kafka, group, self._stages, address, self._assign)
        finally:
            self.owners.clear()
            for task in self._tasks.values():
                task.cancel()
            await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def _follow(self, followed: Followed, reader: Reader) -> None:
        while True:
            await self._apply(followed, reader, await reader.read(LONG_POLL_SECONDS))

    async def _apply(self, followed: Followed, reader: Reader, records: Sequence[Record]) -> None:
        if records:
            await self._context.agent.run(partial(followed.apply, records))
        self._followed_positions[reader.partition] = reader.position

    def _assign(self, assigned: set[Partition]) -> None:
        if self._finishing:
            return
        for partition in self.owners.keys() - assigned:
            owner = self.owners.pop(partition)
            owner.stop(still_ours=False)
            if owner.problem:
                # Were it to go on taking over, it would fence the new owner.
                self._tasks[owner].cancel()
        for partition in assigned - self.owners.keys():
            owner = Owner(self._context, self._stages[partition.topic], partition.partition)
            self.owners[partition] = owner
            self._tasks[owner] = asyncio.create_task(owner.run())
        self._tasks = {
            owner: task
            for owner, task in self._tasks.items()
            if not task.done() or self.owners.get(owner.partition) is owner
        }
        self._problem = None
        log.info("partitions assigned", extra={"lane": self._lane.name, "count": len(assigned)})
