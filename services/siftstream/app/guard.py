"""Decides who may use the HTTP API, and bounds what they send."""

import asyncio
import base64
import binascii
import hmac
from contextlib import suppress
from functools import lru_cache

from fastapi import HTTPException, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from starlette.datastructures import URL
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from siftstream.program.settings import WorkerSettings, is_loopback
from siftstream.sms.gateways.webhooks.signatures import is_signed

Headers = dict[bytes, bytes]

MAX_BODY_BYTES = 4 * 2**20
_BODY_SECONDS = 30
OPEN_PATHS = {"/healthz", "/readyz", "/metrics"}
GATEWAY_PATHS = {"/v1/sms", "/v1/sms/classify"}
# How the paths end that take a POST and change nothing.
_QUESTIONS = ("/explain", "/preview", "/place", "/apply", "/why-spam")
_WITHOUT_TOKEN = "local"

_SAFETY_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]
_PAGE_POLICY = (
    b"default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; frame-ancestors 'none'"
)
# Pictures and users' XML may be opened in a tab of their own, where they must run nothing.
_CONTENT_POLICY = b"default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'; sandbox"


class Guard:
    """ASGI middleware. It leaves the `body`, the `operator` and `read_only` in `request.state`."""

    def __init__(self, app: ASGIApp, worker: WorkerSettings) -> None:
        self._app, self._worker, self._operators = app, worker, worker.operators()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                kind = dict(message["headers"]).get(b"content-type", b"")
                policy = _PAGE_POLICY if kind.startswith(b"text/html") else _CONTENT_POLICY
                own = message["headers"]
                message["headers"] = [*own, *_SAFETY_HEADERS, (b"content-security-policy", policy)]
            await send(message)

        request, state = Request(scope, receive), scope.setdefault("state", {})
        # The first of each name. Starlette's `get` is slow for a name that is absent.
        headers = dict(reversed(scope["headers"]))
        try:
            # A signature covers the body, which must be read before the sender is known.
            has_secret = self._worker.twilio_secret or self._worker.vonage_secret
            if not (may_be_signed := has_secret and scope["path"] == "/v1/sms"):
                self._admit(request, headers)
            body = state["body"] = await _bounded_body(headers, receive)
            if may_be_signed and not is_signed(request, body, self._worker):
                self._admit(request, headers)
        except HTTPException as refusal:
            await _refusal(request, refusal)(scope, receive, send_safely)
            return
        unread = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, receive_again, send_safely)

    def _admit(self, request: Request, headers: Headers) -> None:
        path, state = request.scope["path"], request.scope["state"]
        if _is_from_another_site(headers) and (request.method, path) != ("GET", "/"):
            raise HTTPException(403, "requests from other web sites are refused")
        if not self._worker.token:
            # Another site can point its own name at this address, and so pass for the console.
            if not _is_local(headers.get(b"host"), tuple(request.scope.get("server") or ())):
                raise HTTPException(403, "without --token, the worker answers only to localhost")
            state.update(operator=_WITHOUT_TOKEN, read_only=False)
            return
        if path in OPEN_PATHS:
            return
        scheme, credential = _credential(headers)
        if (path, credential) == ("/logout", "logout"):
            # A browser forgets a login only when the realm accepts another in its place.
            raise HTTPException(200, "logged out")
        # A browser repeats Basic credentials for any site, and a GET there submits a message.
        ambient = scheme == "basic" and (request.method, path) == ("GET", "/v1/sms")
        for name, token, read_only in self._operators:
            if _matches(credential, token) and not ambient:
                if read_only and not only_reads(request):
                    raise HTTPException(403, f"{name}'s token is read-only")
                state.update(operator=name, read_only=read_only)
                return
        # Vonage puts a JWT of its own in `Authorization`, beside the token in its URL.
        given = [credential]
        if request.scope["query_string"]:
            given.append(request.query_params.get("token", ""))
        if any(_matches(each, self._worker.gateway_token) for each in given):
            if path in GATEWAY_PATHS:
                return
            raise HTTPException(403, "the gateway token can only submit and classify messages")
        challenge = {"WWW-Authenticate": 'Basic realm="siftstream", charset="UTF-8"'}
        raise HTTPException(
            401, "a valid token is needed, as a bearer token or password", challenge
        )


def _refusal(request: Request, refusal: HTTPException) -> Response:
    if refusal.status_code == 401 and "text/html" in request.headers.get("accept", ""):
        advice = (
            "To open the console, reload and log in: any user name, and your token as password."
        )
        return PlainTextResponse(advice, 401, refusal.headers)
    return JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)


def only_reads(request: Request) -> bool:
    path = request.scope["path"]
    if request.method == "POST":
        return bool(path.endswith(_QUESTIONS))
    return request.method in ("GET", "HEAD") and path not in GATEWAY_PATHS


@lru_cache(maxsize=16)
def _is_local(host: bytes | None, server: tuple[object, ...]) -> bool:
    headers = [] if host is None else [(b"host", host)]
    return is_loopback(
        URL(scope={"path": "/", "headers": headers, "server": server or None}).hostname or ""
    )


def _is_from_another_site(headers: Headers) -> bool:
    if site := headers.get(b"sec-fetch-site"):
        return site not in (b"same-origin", b"none")
    origin = headers.get(b"origin")
    return origin is not None and origin.partition(b"://")[2] != headers.get(b"host")


def _credential(headers: Headers) -> tuple[str, str]:
    scheme, _, value = headers.get(b"authorization", b"").decode("latin-1").partition(" ")
    if scheme.lower() == "bearer":
        return "bearer", value.strip()
    if scheme.lower() == "basic":
        with suppress(binascii.Error, ValueError):
            return "basic", base64.b64decode(value).decode().partition(":")[2]
    return "", ""


def _matches(given: str, token: str) -> bool:
    return bool(token) and hmac.compare_digest(given.encode(errors="replace"), token.encode())


async def _bounded_body(headers: Headers, receive: Receive) -> bytes:
    _require_small(int(headers.get(b"content-length", 0)))
    body, loop = bytearray(), asyncio.get_running_loop()
    with suppress(TimeoutError):
        async with asyncio.timeout(None) as limit:
            # A timer is costly, and most bodies are here before this turn of the loop ends.
            timing = loop.call_soon(limit.reschedule, loop.time() + _BODY_SECONDS)
            try:
                while (message := await receive())["type"] == "http.request":
                    body += message.get("body", b"")
                    _require_small(len(body))
                    if not message.get("more_body"):
                        return bytes(body)
            finally:
                timing.cancel()
    raise HTTPException(408, "the body did not arrive")


def _require_small(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise HTTPException(413, f"the body is larger than {MAX_BODY_BYTES:,} bytes")
