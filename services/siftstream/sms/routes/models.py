"""Shows the published models, and goes back to an earlier one."""

import asyncio
import time
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

from siftstream.runtime.runtime import Runtime
from siftstream.sms.firewall import Firewall
from siftstream.sms.releases import MODELS
from siftstream.sms.routes.answers import SmsModelInUse, SmsRelease
from siftstream.sms.routes.common import in_force


class Choice(BaseModel):
    """A name from the list of models. Without it, the one in use before the present one."""

    model: str | None = None


def add_routes(routes: APIRouter, firewall: Firewall, runtime: Runtime) -> None:
    replica = firewall.replica

    @routes.get("/model", response_model=SmsModelInUse)
    async def model() -> dict[str, Any]:
        """The model in use, its threshold, and the number of corrections and listed senders."""
        judge = firewall.ready_judge()
        return {
            "model": judge.model.name,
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
