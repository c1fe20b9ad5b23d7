"""What a worker holds and watches while the brokers can be reached."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from siftstream.errors import Unavailable, UserError
from siftstream.kafka.catalog import Catalog, describe_topics
from siftstream.kafka.connection import OUTAGES, Client, reach_any_broker
from siftstream.kafka.creation import Durability, intended_durability
from siftstream.kafka.publisher import Publisher
from siftstream.kafka.reader import LATEST, list_offsets
from siftstream.program.settings import KafkaSettings
from siftstream.runtime import metrics
from siftstream.runtime.runner import LaneRunner

log = logging.getLogger(__name__)

_SILENCE_SECONDS = 5
_TOPIC_CHECK_SECONDS = 5

Chore = Callable[[], Coroutine[Any, Any, None]]


class Session:
    def __init__(
        self,
        kafka: KafkaSettings,
        catalog: Catalog,
        client: Client,
        runners: Mapping[str, LaneRunner],
        awaited: Sequence[str] = (),
    ) -> None:
        """`awaited` names external topics that are missing; the session ends when one is back."""
        self.catalog, self.client, self.runners = catalog, client, runners
        self.publisher = Publisher(kafka)
        self._kafka, self._awaited = kafka, awaited
        self._weak: set[str] = set()

    def problems(self) -> dict[str, str]:
        return {name: runner.problem for name, runner in self.runners.items() if runner.problem}

    async def run(self, address: str, chores: Sequence[Chore], on_end: Callable[[], None]) -> None:
        """Raises one of `OUTAGES` once no broker answers, and returns once a topic is gone."""
        work = [
            *(runner.run(address) for runner in self.runners.values()),
            *map(_kept_going, chores),
            self.publisher.run(),
            self._watch_lanes(address),
            self._watch_topics(),
        ]
        tasks = list(map(asyncio.create_task, work))
        try:
            ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            ended.pop().result()
        finally:
            on_end()
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _watch_lanes(self, address: str) -> None:
        """Measure lag apart from the lanes, so that it stays right when one is stuck."""
        was_ready = False
        while True:
            try:
                async with asyncio.timeout(2):
                    await self._measure_lag()
            except OUTAGES:
                # One silent broker is no outage, as long as another answers.
                async with asyncio.timeout(_SILENCE_SECONDS):
                    await reach_any_broker(self._kafka)
            ready = not self.problems()
            if ready and not was_ready:
                log.info("ready", extra={"address": f"http://{address}"})
            was_ready = ready
            await asyncio.sleep(1)

    async def _measure_lag(self) -> None:
        owned = {partition for runner in self.runners.values() for partition in runner.owners}
        if not owned:
            await reach_any_broker(self._kafka)
        ends = await list_offsets(self.client, owned, LATEST)
        for name, runner in self.runners.items():
            metrics.LAG.labels(name).set(await runner.lag(ends))
            metrics.PARTITIONS.labels(name).set(len(runner.owners))

    async def _watch_topics(self) -> None:
        intended = None
        while True:
            with suppress(*OUTAGES, UserError):
                intended = intended or await intended_durability(self.client, self._kafka)
                if not await self._refresh_catalog():
                    return
                self._report_weak_topics(intended)
            await asyncio.sleep(_TOPIC_CHECK_SECONDS)

    async def _refresh_catalog(self) -> bool:
        """Take up changed limits. False if a topic has been deleted, or deleted and made again."""
        names = {*self._awaited, *(live.name for live in self.catalog.values())}
        found = await describe_topics(self.client, names)
        for topic, live in self.catalog.items():
            if live.name not in found or found[live.name].id != live.id:
                log.warning("a topic has gone; connecting anew", extra={"topic": live.name})
                return False
            # More partitions would reorder what is under way, so they wait for a restart.
            self.catalog[topic] = replace(found[live.name], partitions=live.partitions)
        return found.keys().isdisjoint(self._awaited)

    def _report_weak_topics(self, intended: Durability) -> None:
        ours = [live for topic, live in self.catalog.items() if not topic.external]
        weak = [live for live in ours if live.durability.is_weaker_than(intended)]
        for live in weak:
            if live.name not in self._weak:
                extra = {"has": live.durability._asdict(), "needs": intended._asdict()}
                log.warning(
                    "a topic is less safe than the cluster is meant to make it",
                    extra={"topic": live.name} | extra,
                )
        self._weak = {live.name for live in weak}
        metrics.WEAK_TOPICS.set(len(weak))


async def _kept_going(chore: Chore) -> None:
    while True:
        try:
            await chore()
            await asyncio.Event().wait()
        except Exception as error:
            outage = isinstance(error, (*OUTAGES, Unavailable))
            log.warning("a background task failed; starting it again", exc_info=not outage)
        await asyncio.sleep(2)
