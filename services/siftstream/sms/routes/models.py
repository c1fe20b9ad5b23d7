"""Shows and previews models, and goes back to an earlier one."""

import asyncio
import time
from dataclasses import replace
from typing import Any, Literal

from fastapi import APIRouter, Response
from pydantic import Base64Bytes, BaseModel, Field

from siftstream.runtime.runtime import Runtime
from siftstream.sms.engine.model import Model
from siftstream.sms.firewall import Firewall
from siftstream.sms.live.scoring import Scorer
from siftstream.sms.releases import DEFAULT, MODELS
from siftstream.sms.routes.answers import SmsPreview
from siftstream.sms.routes.common import in_force, json_response
from siftstream.sms.routes.preview import preview


class Choice(BaseModel, extra="forbid"):
    """A `model` or `name` from the list. Without it, the one in use before the present one."""

    model: str | None = None


class Candidate(Choice):
    file: Base64Bytes | None = Field(None, description="Or a model file, in base64.")


class SmsModelInUse(BaseModel):
    model: str
    name: str | None
    threshold: float
    corrections: int
    senders: int


class SmsRelease(BaseModel):
    """`time` is when it was published, and `chosen` when it was last put in use."""

    model: str
    name: str | None
    source: Literal["default", "published"]
    time: float | None
    chosen: float | None
    active: bool


def add_routes(routes: APIRouter, firewall: Firewall, runtime: Runtime) -> None:
    replica = firewall.replica

    @routes.get("/model", response_model=SmsModelInUse)
    async def model() -> dict[str, Any]:
        """The model in use, its threshold, and the number of corrections and listed senders."""
        judge = firewall.ready_judge()
        return {
            "model": judge.model.name,
            "name": replica.snapshot().use(replica.release).title or judge.model.title or None,
            "threshold": judge.model.threshold,
            "corrections": len(replica.corrections.items),
            "senders": firewall.listed("allow") + firewall.listed("block"),
        }

    @routes.get("/models", response_model=list[SmsRelease])
    async def models() -> list[dict[str, Any]]:
        """The latest choice first. `default` is the model that the worker was started with."""
        firewall.ready_judge()
        return replica.snapshot().rows(active=replica.release)

    @routes.post("/models/restore", response_model=SmsModelInUse)
    async def restore_model(choice: Choice) -> dict[str, Any]:
        """Switch every worker to a model that was published before, or to `default`."""
        firewall.ready_judge()
        restoring = replica.snapshot().restoring
        name, record = await asyncio.to_thread(restoring, choice.model, time.time())
        await runtime.publish(MODELS, [record])
        await in_force(replica, lambda: replica.snapshot().names()[0] == name)
        return await model()

    @routes.post("/models/preview", response_model=SmsPreview)
    async def preview_model(candidate: Candidate) -> Response:
        """How much recent traffic a model would give another verdict, with today's corrections."""
        judge, releases = firewall.ready_judge(), replica.snapshot()

        def scorer() -> Scorer:
            if candidate.file is not None:
                return replica.scorer_with(Model.from_bytes(candidate.file))
            name = releases.find(candidate.model)
            return replica.scorer_with(replica.default if name == DEFAULT else releases.load(name))

        changed = replace(judge, scorer=await asyncio.to_thread(scorer))
        return json_response(await preview(runtime, judge, changed))
