"""The Faust agent that runs a lane's code, off the event loop."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import faust

from siftstream.errors import Unavailable

Result = TypeVar("Result")

_ANSWER_SECONDS = 120


@asynccontextmanager
async def answered_in_time(lane: str) -> AsyncIterator[None]:
    """A lane that is stuck must not hold a request for ever."""
    try:
        async with asyncio.timeout(_ANSWER_SECONDS):
            yield
    except TimeoutError:
        raise Unavailable(f"the {lane} lane is too busy to answer") from None


@dataclass(frozen=True)
class _Job:
    function: Callable[[], Any]
    result: asyncio.Future[Any]


class LaneAgent:
    def __init__(self, app: faust.App, name: str, threads: int = 1) -> None:
        self._threads = ThreadPoolExecutor(threads, thread_name_prefix=name)
        self._channel = app.channel()
        app.agent(self._channel, name=f"siftstream.{name}", concurrency=threads)(self._work)

    async def run(self, function: Callable[[], Result]) -> Result:
        result: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        await self._channel.put(_Job(function, result))  # type: ignore[arg-type]
        return await result

    async def _work(self, jobs: AsyncIterable[_Job]) -> None:
        loop = asyncio.get_running_loop()
        async for job in jobs:
            try:
                value = await loop.run_in_executor(self._threads, job.function)
            except Exception as error:
                if not job.result.done():
                    job.result.set_exception(error)
            else:
                if not job.result.done():
                    job.result.set_result(value)
