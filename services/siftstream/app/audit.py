"""Records who changed or searched for what, whichever lane's route it was."""

import logging
import time
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Query, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from siftstream.app.guard import GATEWAY_PATHS, only_reads
from siftstream.errors import Unavailable
from siftstream.kafka.topics import AUDIT
from siftstream.runtime import Record
from siftstream.runtime.audit import AuditEvent
from siftstream.runtime.runtime import Runtime
from siftstream.runtime.scanning import Search, newest
from siftstream.verdicts.masking import masked_record

log = logging.getLogger(__name__)

_SEARCH_PATH, _INTAKE = "/v1/sms/messages", "/records"
# Fields and parameters that quote a message.
_QUOTING = ("text", "template", "sample")
_KEPT_ITEMS, _KEPT_CHARACTERS, _KEPT_DEPTH = 20, 500, 4


class AuditPage(BaseModel):
    events: list[AuditEvent]
    next: str | None


class Audit:
    """ASGI middleware inside the guard. It holds an answer back until Kafka has its event."""

    def __init__(self, app: ASGIApp, runtime: Runtime) -> None:
        self._app, self._runtime = app, runtime

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not _is_audited(request := Request(scope)):
            await self._app(scope, receive, send)
            return
        held: list[Message] = []

        async def hold(message: Message) -> None:
            held.append(message)

        await self._app(scope, receive, hold)
        # The worker that does the work records it.
        if held[0]["status"] < 400 and not scope["state"].get("passed_on"):
            event = _event(request, b"".join(message.get("body", b"") for message in held))
            try:
                await self._runtime.publish(AUDIT, [(None, event.model_dump_json().encode())])
            except Unavailable:
                facts = event.model_dump(include={"operator", "method", "path"})
                log.error("the audit lacks a request", extra=facts)
                detail = "the request was carried out, but Kafka did not confirm its audit record"
                await JSONResponse({"detail": detail}, 503, {"Retry-After": "1"})(
                    scope, receive, send
                )
                return
        for message in held:
            await send(message)


class Operator(BaseModel):
    name: str
    read_only: bool


def audit_router(runtime: Runtime) -> APIRouter:
    routes = APIRouter(tags=["deployment"])

    @routes.get("/operator")
    async def operator(request: Request) -> Operator:
        """Whose token this is."""
        return Operator(name=request.state.operator, read_only=request.state.read_only)

    @routes.get("/audit")
    async def audit(
        search: Annotated[str, Query(max_length=200)] = "",
        operator: str | None = None,
        limit: Annotated[int, Query(ge=1, le=1000)] = 50,
        cursor: str | None = None,
    ) -> AuditPage:
        """Changes, releases and searches, the newest first. `next` is the next page's `cursor`."""

        def is_wanted(record: Record) -> bool:
            value = (record.value or b"").decode(errors="replace")
            if search.strip().casefold() not in value.casefold():
                return False
            try:
                return operator in (None, AuditEvent.model_validate_json(value).operator)
            except ValueError:
                return False

        chosen = Search([AUDIT], choose=lambda records: list(filter(is_wanted, records)))
        page = await newest(runtime, chosen, limit, cursor)
        events = [AuditEvent.model_validate_json(hit.record.value or b"") for hit in page.hits]
        return AuditPage(events=events, next=page.cursor)

    return routes


def _is_audited(request: Request) -> bool:
    """Traffic is not, unless it deletes something."""
    path = request.scope["path"]
    if path in GATEWAY_PATHS:
        return False
    if path.endswith(_INTAKE):
        return b'"deleted"' in request.state.body
    return path == _SEARCH_PATH or not only_reads(request)


def _event(request: Request, answer: bytes) -> AuditEvent:
    path = request.scope["path"]
    return AuditEvent(
        time=time.time(),
        operator=request.state.operator,
        method=request.method,
        path=path,
        query=_abridged(dict(request.query_params)),
        request=_summary(request.state.body, only_deletions=path.endswith(_INTAKE)),
        answer=None if path == _SEARCH_PATH else _summary(answer),
    )


def _summary(body: bytes, only_deletions: bool = False) -> Any:
    try:
        content = msgspec.json.decode(body)
    except (ValueError, RecursionError):
        return None
    if only_deletions and isinstance(content, list):
        content = [record for record in content if record.get("deleted")]
    return _abridged(content)


def _abridged(value: Any, name: str = "", depth: int = _KEPT_DEPTH) -> Any:
    if isinstance(value, str):
        return (masked_record if name in _QUOTING else str)(value[:_KEPT_CHARACTERS])
    if isinstance(value, list | dict) and not depth:
        return "…"
    if isinstance(value, dict):
        fields = list(value.items())[: 2 * _KEPT_ITEMS]
        return {key[:100]: _abridged(its, key, depth - 1) for key, its in fields}
    if isinstance(value, list):
        more = [f"and {len(value) - _KEPT_ITEMS:,} more"] * (len(value) > _KEPT_ITEMS)
        return [_abridged(item, name, depth - 1) for item in value[:_KEPT_ITEMS]] + more
    return value
