"""Passes a request to the worker that can answer it."""

import aiohttp
from fastapi import Request, Response
from yarl import URL

from siftstream.errors import Unavailable

_PASSED_ON = "x-siftstream-passed-on"
# One hop may find the lane, and a second the collection's owner.
_MAX_HOPS = 2
_OF_THIS_HOP = {
    *("connection", "keep-alive", "te", "transfer-encoding", "upgrade", "expect"),
    *("content-length", "accept-encoding", _PASSED_ON),
}
_ABOUT_CONTENT = ("content-type", "content-disposition", "retry-after", "x-kannel-")
_SECONDS = 60
# Twilio gives up after 15 s.
_SUBMISSION_PATH, _SUBMISSION_SECONDS = "/v1/sms", 10


async def pass_on(request: Request, address: str) -> Response:
    """The path, query, body and headers, `Host` too, stay as they came, so signatures hold."""
    hops = request.headers.get(_PASSED_ON, "") + "+"
    if len(hops) > _MAX_HOPS:
        raise Unavailable("the collection is moving between workers")
    request.state.passed_on = True
    target = request.scope["raw_path"].decode() + "?" + request.scope["query_string"].decode()
    headers = [
        (name.decode(), value.decode(errors="replace"))
        for name, value in request.headers.raw
        if name.decode() not in _OF_THIS_HOP
    ]
    seconds = _SUBMISSION_SECONDS if request.scope["path"] == _SUBMISSION_PATH else _SECONDS
    try:
        async with aiohttp.request(
            request.method,
            URL(f"http://{address}{target}", encoded=True),
            data=request.state.body or None,
            headers=[*headers, (_PASSED_ON, hops)],
            skip_auto_headers=("accept", "content-type", "user-agent"),
            allow_redirects=False,
            timeout=aiohttp.ClientTimeout(total=seconds, connect=3),
        ) as answer:
            kept = {n: v for n, v in answer.headers.items() if n.lower().startswith(_ABOUT_CONTENT)}
            return Response(await answer.read(), answer.status, kept)
    except (aiohttp.ClientError, TimeoutError):
        raise Unavailable(f"the worker at {address}, which has the answer, is silent") from None
