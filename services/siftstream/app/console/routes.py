"""The console's pages, and the routes that belong to no lane."""

import asyncio
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, FastAPI, Query, Request
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel

from siftstream.app.console.letters import Letter, Letters, Waiting
from siftstream.app.console.overview import Overview, overview
from siftstream.app.console.report import Reporter, WorkerReport
from siftstream.errors import UserError
from siftstream.runtime.runtime import Runtime
from siftstream.runtime.settling import Selection, Settle, dismiss, replay

_STATIC = Path(__file__).parent / "static"


class DeadLetters(Waiting):
    newest: list[Letter]


class Outcome(BaseModel):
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
    settling = asyncio.Lock()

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

    async def settle(how: Settle, selection: Selection) -> list[Outcome]:
        async with settling:
            outcomes = await how(runtime.kafka, selection)
        return [
            Outcome(lane=lane, outcome=outcome, letters=count)
            for (lane, outcome), count in outcomes.items()
        ]

    @routes.post("/dead-letters/replay", tags=["deployment"])
    async def replay_dead_letters(selection: Annotated[Selection, Depends()]) -> list[Outcome]:
        """Retry each waiting letter once, or only those with this `lane`, `cause` or `id`.

        One that fails again comes back as a new letter. Those of a lane with no worker wait on.
        """
        return await settle(replay, selection)

    @routes.post("/dead-letters/dismiss", tags=["deployment"])
    async def dismiss_dead_letters(
        selection: Annotated[Selection, Depends()],
        everything: Annotated[bool, Query(alias="all")] = False,
    ) -> list[Outcome]:
        """Give up the waiting letters with this `lane`, `cause` or `id`, or else `all`."""
        if everything != (selection == Selection()):
            raise UserError("choose letters with lane, cause or id, or else give all=true")
        return await settle(dismiss, selection)

    return routes
