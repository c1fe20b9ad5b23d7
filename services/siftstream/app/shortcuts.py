"""Takes gateways' requests straight to their routes."""

from collections.abc import Mapping
from typing import Any

from fastapi import APIRouter, FastAPI, Request
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from siftstream.app.guard import GATEWAY_PATHS


class Shortcuts:
    """ASGI middleware. These routes parse for themselves, and FastAPI would double their cost."""

    def __init__(self, api: FastAPI, routers: Mapping[str, APIRouter]) -> None:
        self._api = api
        self._endpoints = {
            (method, path): route.endpoint
            for lane, router in routers.items()
            for route in router.routes
            if isinstance(route, Route) and (path := f"/v1/{lane}{route.path}") in GATEWAY_PATHS
            for method in route.methods or ()
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        endpoint = self._endpoints.get((scope.get("method", ""), scope.get("path", "")))
        if endpoint is None:
            await self._api(scope, receive, send)
            return
        request = Request(scope, receive)
        try:
            response = await endpoint(request)
        except Exception as error:
            handlers: Mapping[Any, Any] = self._api.exception_handlers
            known = next((kind for kind in type(error).__mro__ if kind in handlers), None)
            if known is None:
                raise
            response = await handlers[known](request, error)
        await response(scope, receive, send)
