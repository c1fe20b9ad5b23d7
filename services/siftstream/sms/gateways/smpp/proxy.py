"""Accepts clients, and judges all that one turn of the event loop has read as one batch."""

import asyncio
import ssl
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from siftstream.broker.ports import require_free
from siftstream.errors import UserError
from siftstream.sms.gateways.smpp import metrics
from siftstream.sms.gateways.smpp.end import End
from siftstream.sms.gateways.smpp.link import Link
from siftstream.sms.gateways.smpp.long_messages import QUIET_SECONDS
from siftstream.sms.gateways.smpp.screen import Screen
from siftstream.sms.gateways.smpp.session import Session
from siftstream.sms.gateways.smpp.settings import SmppSettings

MAX_CONNECTIONS = 2000
_CONNECT_SECONDS = 10


class Proxy:
    """A new client waits for `before_connecting`, and is then connected to the centre."""

    def __init__(
        self,
        settings: SmppSettings,
        screen: Screen,
        before_connecting: Callable[[], Awaitable[None]],
    ) -> None:
        self._settings, self._screen = settings, screen
        self._before_connecting = before_connecting
        self._client_tls, self._centre_tls = _client_tls(settings), _centre_tls(settings)
        # Each link, with the task that connects it to the centre.
        self._links: dict[Link, asyncio.Task[None]] = {}
        self._awake: dict[Link, None] = {}
        self._stopping = False

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        """Leaving the block drains."""
        host, port = self._settings.smpp_host, self._settings.smpp_port or 0
        require_free(host, port, "--smpp-port")
        loop = asyncio.get_running_loop()
        server = await loop.create_server(self._accept, host, port, ssl=self._client_tls)
        metrics.BINDS.set_function(self._binds)
        expiring = asyncio.create_task(self._keep_expiring())
        try:
            yield
        finally:
            self._stopping = True
            server.close()
            for link in self._links:
                link.drain()
            while self._links:
                await asyncio.sleep(0.01)
            expiring.cancel()
            self._screen.record_incomplete(time.monotonic() + QUIET_SECONDS)

    def _accept(self) -> End:
        return Link(Session(self._settings), self._wake).client

    def _wake(self, link: Link) -> None:
        if not self._awake:
            asyncio.get_running_loop().call_soon(self._take_turn)
        self._awake[link] = None

    def _take_turn(self) -> None:
        links, self._awake = self._awake, {}
        for link in links:
            if link not in self._links and not link.closed:
                self._admit(link)
        read = [(link, link.read()) for link in links]
        batch = [message for _, turns in read for turn in turns for message in turn.messages]
        blocked = self._screen.blocked(batch, time.monotonic()) if batch else {}
        for link, turns in read:
            link.pass_on(turns, blocked)
            if link.closed and (connecting := self._links.get(link)):
                connecting.cancel()
            if link.finished:
                self._links.pop(link, None)

    def _admit(self, link: Link) -> None:
        if self._stopping:
            link.close()
        elif len(self._links) >= MAX_CONNECTIONS:
            link.note_failure(metrics.TOO_MANY, f"the limit is {MAX_CONNECTIONS:,} connections")
            link.close()
        else:
            self._links[link] = asyncio.create_task(self._connect(link))

    async def _connect(self, link: Link) -> None:
        await self._before_connecting()
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                await asyncio.get_running_loop().create_connection(
                    lambda: link.centre, *self._settings.smpp_centre, ssl=self._centre_tls
                )
        except (OSError, UnicodeError) as error:
            link.note_failure(metrics.CENTRE_UNREACHABLE, str(error) or "no answer")
            link.close()

    async def _keep_expiring(self) -> None:
        while True:
            await asyncio.sleep(0.1)
            self._screen.record_incomplete(time.monotonic())

    def _binds(self) -> int:
        return sum(link.session.customer is not None and not link.closed for link in self._links)


def _client_tls(settings: SmppSettings) -> ssl.SSLContext | None:
    if not settings.smpp_cert:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(settings.smpp_cert, settings.smpp_key, "")
    except OSError as error:
        raise UserError(f"--smpp-cert or --smpp-key cannot be used: {error}") from None
    return context


def _centre_tls(settings: SmppSettings) -> ssl.SSLContext | None:
    if not (settings.smpp_upstream_tls or settings.smpp_upstream_ca):
        return None
    try:
        return ssl.create_default_context(cafile=settings.smpp_upstream_ca)
    except OSError as error:
        raise UserError(f"--smpp-upstream-ca holds no certificate: {error}") from None
