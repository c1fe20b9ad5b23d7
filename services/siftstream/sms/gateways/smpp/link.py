"""A client's connection and its own connection to the centre, which live and end together."""

import asyncio
import logging
from collections.abc import Callable

from siftstream.sms.gateways.smpp import metrics
from siftstream.sms.gateways.smpp.end import End
from siftstream.sms.gateways.smpp.screen import Blocked
from siftstream.sms.gateways.smpp.session import Session, Turn

log = logging.getLogger(__name__)

BIND_SECONDS = 60
# How long responses may take once a link must end, and then how long the peers have to close.
DRAIN_SECONDS, _LINGER_SECONDS = 10, 2


class Link:
    """`wake` asks for a turn: a call of `read`, and then of `pass_on`."""

    def __init__(self, session: Session, wake: Callable[["Link"], None]) -> None:
        self.session, self._wake = session, wake
        self.client, self.centre = End(lambda: wake(self)), End(lambda: wake(self))
        self.client.peer, self.centre.peer = self.centre, self.client
        self.closed = self._ending = False
        self._timer: asyncio.TimerHandle | None = None
        self._set_timer(BIND_SECONDS, self._require_bind)

    @property
    def finished(self) -> bool:
        return self.closed and all(end.gone or not end.transport for end in self._ends)

    @property
    def _ends(self) -> tuple[End, End]:
        # The centre comes first, since its response to a bind lets the client's PDUs through.
        return self.centre, self.client

    def read(self) -> list[Turn]:
        turns = []
        for end in self._ends if self.centre.transport else ():
            if end.unread:
                turns.append(turn := self.session.read(end.unread, end is self.centre))
                end.unread = end.unread[turn.taken_bytes :]
        return turns

    def pass_on(self, turns: list[Turn], blocked: Blocked) -> None:
        has_backlog = False
        for turn in turns:
            end = self.centre if turn.from_centre else self.client
            if blocked:
                self.session.refuse(turn, blocked)
            end.peer.write(turn.onward)
            end.answer(turn.answers)
            if turn.error:
                side = "centre" if turn.from_centre else "client"
                self.note_failure(metrics.BAD_PDU, f"from the {side}: {turn.error}")
                end.ignore()
            end.pace()
            if turn.is_full:
                self._wake(self)
                # What an end has sent before it closed must still pass.
                has_backlog |= end.at_eof
        if not (self.closed or has_backlog):
            self._close_if_over()

    def drain(self) -> None:
        """Take no more messages, and close once those under way have their responses."""
        self.session.draining = True
        self._wake(self)

    def close(self) -> None:
        if not self.closed:
            self.closed = True
            self._set_timer(_LINGER_SECONDS, self._abort)
            for end in self._ends:
                end.close()
            self._wake(self)

    def note_failure(self, cause: str, detail: str = "") -> None:
        metrics.FAILURES.labels(cause).inc()
        address = self.client.transport and self.client.transport.get_extra_info("peername")
        extra = {"cause": cause, "detail": detail, "client": address and address[0]}
        log.warning("an SMPP connection ends", extra=extra | {"customer": self.session.customer})

    def _close_if_over(self) -> None:
        session, client_done = self.session, self.client.at_eof or self.client.ignored
        if self.centre.at_eof or self.centre.ignored:
            expected = client_done or session.unbinding or session.customer is None
            if not (expected or self.centre.ignored):
                self.note_failure(metrics.CENTRE_LOST)
            self.close()
        elif self.client.gone:
            self.close()
        elif client_done or session.draining:
            for_client = session.unanswered[False] or (
                self.client.unread and not self.centre.transport
            )
            for_centre = session.unanswered[True] and not client_done
            if not (for_client or for_centre):
                self.close()
            elif not self._ending:
                self._ending = True
                self._set_timer(DRAIN_SECONDS, self.close)

    def _require_bind(self) -> None:
        if self.session.customer is None:
            self.note_failure(metrics.NO_BIND)
            self.close()

    def _abort(self) -> None:
        for end in self._ends:
            end.abort()

    def _set_timer(self, seconds: float, action: Callable[[], None]) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(seconds, action)
