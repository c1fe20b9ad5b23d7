"""What several routes need."""

import asyncio
import time
from collections.abc import Callable
from typing import Any

from fastapi import Response

from siftstream.sms.records import encoded
from siftstream.sms.replica import Replica

MAX_LIST = 10_000
_ECHO_SECONDS = 2


async def come_back(has_come_back: Callable[[], bool], seconds: float = _ECHO_SECONDS) -> bool:
    """Wait until this worker reads what it wrote, so that the caller's next request sees it."""
    deadline = time.monotonic() + seconds
    while not has_come_back() and time.monotonic() < deadline:
        await asyncio.sleep(0.005)
    return has_come_back()


async def in_force(replica: Replica, has_come_back: Callable[[], bool]) -> None:
    """`come_back`, and then until the scorer has been built anew."""
    await come_back(has_come_back)
    await asyncio.shield(asyncio.wrap_future(replica.settled))


def json_response(content: Any) -> Response:
    """For answers that quote messages, which may hold half an emoji."""
    return Response(encoded(content), media_type="application/json")
