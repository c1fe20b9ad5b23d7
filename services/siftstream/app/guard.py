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
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from siftstream.program.settings import WorkerSettings, is_loopback
from siftstream.sms.gateways.webhooks.signatures import is_signed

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

        request = Request(scope, receive)
        try:
            # A signature covers the body, which must be read before the sender is known.
            has_secret = self._worker.twilio_secret or self._worker.vonage_secret
            if not (may_be_signed := has_secret and scope["path"] == "/v1/sms"):
                self._admit(request)
            request.state.body = await _bounded_body(request)
            if may_be_signed and not is_signed(request, request.state.body, self._worker):
                self._admit(request)
        except HTTPException as refusal:
            await _refusal(request, refusal)(scope, receive, send_safely)
            return
        unread = [{"type": "http.request", "body": request.state.body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, receive_again, send_safely)

    def _admit(self, request: Request) -> None:
        path = request.scope["path"]
        if _is_from_another_site(request) and (request.method, path) != ("GET", "/"):
            raise HTTPException(403, "requests from other web sites are refused")
        if not self._worker.token:
            # Another site can point its own name at this address, and so pass for the console.
            if not _is_local(request.headers.get("host"), tuple(request.scope.get("server") or ())):
                raise HTTPException(403, "without --token, the worker answers only to localhost")
            request.state.operator, request.state.read_only = _WITHOUT_TOKEN, False
            return
        if path in OPEN_PATHS:
            return
        scheme, credential = _credential(request)
        if (path, credential) == ("/logout", "logout"):
            # A browser forgets a login only when the realm accepts another in its place.
            raise HTTPException(200, "logged out")
        # A browser repeats Basic credentials for any site, and a GET there submits a message.
        ambient = scheme == "basic" and (request.method, path) == ("GET", "/v1/sms")
        for name, token, read_only in self._operators:
            if _matches(credential, token) and not ambient:
                if read_only and not only_reads(request):
                    raise HTTPException(403, f"{name}'s token is read-only")
                request.state.operator, request.state.read_only = name, read_only
                return
        # Vonage puts a JWT of its own in `Authorization`, beside the token in its URL.
        given = credential, request.query_params.get("token", "")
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
def _is_local(host: str | None, server: tuple[object, ...]) -> bool:
    headers = [] if host is None else [(b"host", host.encode("latin-1"))]
    return is_loopback(
        URL(scope={"path": "/", "headers": headers, "server": server or None}).hostname or ""
    )


def _is_from_another_site(request: Request) -> bool:
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


def _credential(request: Request) -> tuple[str, str]:
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return "bearer", value.strip()
    if scheme.lower() == "basic":
        with suppress(binascii.Error, ValueError):
            return "basic", base64.b64decode(value).decode().partition(":")[2]
    return "", ""


def _matches(given: str, token: str) -> bool:
    return bool(token) and hmac.compare_digest(given.encode(errors="replace"), token.encode())


async def _bounded_body(request: Request) -> bytes:
    too_large = HTTPException(413, f"the body is larger than {MAX_BODY_BYTES:,} bytes")
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for piece in request.stream():
                body += piece
                if len(body) > MAX_BODY_BYTES:
                    raise too_large
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, "the body did not arrive") from None
    return bytes(body)
