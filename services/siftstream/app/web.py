"""The worker's HTTP server: health, metrics, the console and each lane's routes."""

import random
from collections.abc import Mapping
from functools import partial
from importlib.metadata import version

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import BaseModel
from starlette.types import ASGIApp

from siftstream.app.audit import Audit, audit_router
from siftstream.app.console.routes import add_console
from siftstream.app.guard import Guard
from siftstream.app.lanes import LANES
from siftstream.app.openapi import describe
from siftstream.app.parameters import in_words, known_parameters
from siftstream.app.proxy import pass_on
from siftstream.app.shortcuts import Shortcuts
from siftstream.errors import Unavailable, UserError
from siftstream.kafka.connection import OUTAGES, explain
from siftstream.program.settings import WorkerSettings
from siftstream.runtime.runtime import OwnedElsewhere, Runtime

_METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"]


class Readiness(BaseModel):
    ready: bool
    problems: dict[str, str]


def web_app(runtime: Runtime, worker: WorkerSettings, routers: Mapping[str, APIRouter]) -> ASGIApp:
    api = FastAPI(
        title="siftstream",
        version=version("siftstream"),
        docs_url=None,
        redoc_url=None,
        dependencies=[Depends(known_parameters)],
    )
    api.openapi = partial(describe, api)  # type: ignore[method-assign]

    @api.get("/healthz", tags=["worker"])
    async def health() -> dict[str, str]:
        """Answers while the worker runs. An outage of Kafka is no reason to restart it."""
        return {"status": "alive"}

    @api.get("/readyz", tags=["worker"], responses={503: {"model": Readiness}})
    async def readiness(response: Response) -> Readiness:
        """200 when every lane is at work; 503, with each lane's reason, when not."""
        problems = runtime.problems()
        response.status_code = 503 if problems else 200
        return Readiness(ready=not problems, problems=problems)

    @api.get("/metrics", tags=["worker"], response_class=PlainTextResponse)
    async def metrics() -> Response:
        """This worker's metrics, for Prometheus."""
        return Response(generate_latest(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    add_console(api, runtime)
    api.include_router(audit_router(runtime), prefix="/v1")
    for lane, router in routers.items():
        api.include_router(router, prefix=f"/v1/{lane}", tags=[lane])
    for lane in set(LANES) - set(routers):
        for path in (f"/v1/{lane}", f"/v1/{lane}/{{rest:path}}"):
            api.add_route(
                path, partial(_find_lane, runtime, lane), _METHODS, include_in_schema=False
            )
    api.add_middleware(Audit, runtime=runtime)
    api.add_exception_handler(UserError, _bad_request)
    api.add_exception_handler(RequestValidationError, _wrong_shape)
    api.add_exception_handler(OwnedElsewhere, _pass_to_owner)
    for outage in (Unavailable, *OUTAGES):
        api.add_exception_handler(outage, _unavailable)
    return Guard(Shortcuts(api, routers), worker)


async def _find_lane(runtime: Runtime, lane: str, _: Request) -> Response:
    """Any worker serves the whole deployment, even the lanes that it does not run."""
    if members := await runtime.members(lane):
        raise OwnedElsewhere(random.choice(members).address)
    raise HTTPException(404, f"no worker runs the {lane} lane")


async def _bad_request(_: Request, error: Exception) -> Response:
    too_large = getattr(error, "cause", None) == "too_large"
    return JSONResponse({"detail": str(error)}, 413 if too_large else 400)


async def _wrong_shape(_: Request, error: Exception) -> Response:
    """One line like every other error. FastAPI's own answer is a list that repeats the input."""
    assert isinstance(error, RequestValidationError)
    first = error.errors()[0]
    return JSONResponse({"detail": in_words(first)}, 422)


async def _unavailable(_: Request, error: Exception) -> Response:
    detail = str(error) if isinstance(error, Unavailable) else explain(error)
    return JSONResponse({"detail": detail}, 503, {"Retry-After": "1"})


async def _pass_to_owner(request: Request, error: Exception) -> Response:
    assert isinstance(error, OwnedElsewhere)
    try:
        return await pass_on(request, error.address)
    except Unavailable as failure:
        return await _unavailable(request, failure)
