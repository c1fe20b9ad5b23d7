"""The console's pages, and the routes that belong to no lane."""

import asyncio
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, FastAPI, Query, Request
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel

from siftstream.app.console.letters import Letter, Letters, Waiting
from siftstream.app.console.overview import Overview, overview
from siftstream.app.console.report import Reporter, WorkerReport
from siftstream.runtime.replay import replay
from siftstream.runtime.runtime import Runtime

_STATIC = Path(__file__).parent / "static"


class DeadLetters(Waiting):
    newest: list[Letter]


class Replayed(BaseModel):
    lane: str
    outcome: str
    letters: int


def add_console(api: FastAPI, runtime: Runtime) -> None:
    @api.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    api.mount("/console", StaticFiles(directory=_STATIC))
    api.include_router(_router(runtime), prefix="/v1")


def _router(runtime: Runtime) -> APIRouter:
    routes, reporter, letters = APIRouter(), Reporter(runtime), Letters(runtime)
    # A second replay would fence the first.
    replaying = asyncio.Lock()

    @routes.get("/worker", tags=["worker"])
    async def worker_report() -> WorkerReport:
        """This worker's share of the overview."""
        return reporter.report()

    @routes.get("/overview", tags=["deployment"])
    async def deployment_overview(request: Request) -> Overview:
        """Rates, lag, spam ratio, dead letters, last runs and workers, of the whole deployment."""
        credentials = {n: value for n, value in request.headers.items() if n == "authorization"}
        return await overview(runtime, reporter.report(), letters, credentials)

    @routes.get("/dead-letters", tags=["deployment"])
    async def dead_letters(
        lane: str | None = None,
        cause: str | None = None,
        limit: Annotated[int, Query(ge=1, le=50)] = 50,
    ) -> DeadLetters:
        """The letters that wait for a replay. `lane` and `cause` choose among the `newest`."""
        waiting = await letters.waiting()
        return DeadLetters(**dict(waiting), newest=letters.newest(lane, cause, limit))

    @routes.post("/dead-letters/replay", tags=["deployment"])
    async def replay_dead_letters() -> list[Replayed]:
        """Retry each waiting letter once. One that fails again comes back as a new letter."""
        async with replaying:
            outcomes = await replay(runtime.kafka)
        return [
            Replayed(lane=lane, outcome=outcome, letters=count)
            for (lane, outcome), count in outcomes.items()
        ]

    return routes
