"""One of a link's two sockets: what has been read from it, and back pressure."""

import asyncio
from collections.abc import Callable
from typing import cast

from siftstream.sms.gateways.smpp.pdu import MAX_PDU_BYTES

# Not 0, since a peer may read nothing until it has written all that it has.
_MAX_UNREAD_ANSWER_BYTES = 2**20


class End(asyncio.Protocol):
    """`wake` is called whenever there is something to handle."""

    def __init__(self, wake: Callable[[], None]) -> None:
        self.peer = self
        self.transport: asyncio.Transport | None = None
        self.unread = b""
        # Nothing more is taken from this end; it has sent its last byte; its socket is closed.
        self.ignored = self.at_eof = self.gone = False
        self._wake = wake
        self._congested = self._paused = self._closing = False
        self._answer_bytes = 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self._wake()

    def data_received(self, data: bytes) -> None:
        if not self.ignored:
            self.unread += data
            self._wake()
            if len(self.unread) > MAX_PDU_BYTES:
                self.pace()

    def eof_received(self) -> bool:
        """True keeps the socket open for the responses that are still to come."""
        self.at_eof = True
        self._wake()
        return not self._closing and self.transport is not None and self.transport.can_write_eof()

    def connection_lost(self, exc: Exception | None) -> None:
        self.at_eof = self.gone = True
        self._wake()

    def pause_writing(self) -> None:
        self._congested = True
        self.peer.pace()

    def resume_writing(self) -> None:
        self._congested, self._answer_bytes = False, 0
        self.pace()
        self.peer.pace()

    def write(self, pdus: list[bytes]) -> None:
        if pdus and not self._closing and (transport := self._open_transport()):
            transport.write(b"".join(pdus))

    def answer(self, pdus: list[bytes]) -> None:
        """Write responses of our own."""
        self.write(pdus)
        if self._congested:
            self._answer_bytes += sum(map(len, pdus))

    def pace(self) -> None:
        """Read only while there is room for what would come."""
        pause = not self.ignored and (
            self.peer._congested
            or len(self.unread) > MAX_PDU_BYTES
            or self._answer_bytes > _MAX_UNREAD_ANSWER_BYTES
        )
        if pause != self._paused and not self.at_eof and (transport := self._open_transport()):
            self._paused = pause
            (transport.pause_reading if pause else transport.resume_reading)()

    def ignore(self) -> None:
        self.ignored, self.unread = True, b""
        self.pace()

    def close(self) -> None:
        """A plain close with input unread would reset the connection, and lose our last writes."""
        self.ignore()
        self._closing = True
        if transport := self._open_transport():
            if transport.can_write_eof() and not self.at_eof:
                transport.write_eof()
            else:
                transport.close()

    def abort(self) -> None:
        if self.transport and not self.gone:
            self.transport.abort()

    def _open_transport(self) -> asyncio.Transport | None:
        return None if self.transport is None or self.transport.is_closing() else self.transport
