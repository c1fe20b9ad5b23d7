"""What becomes of each PDU between one client and the centre. It knows nothing of sockets."""

from dataclasses import dataclass, field

from siftstream.sms.gateways import user_data
from siftstream.sms.gateways.smpp import pdu as smpp
from siftstream.sms.gateways.smpp import short_message
from siftstream.sms.gateways.smpp.screen import Blocked
from siftstream.sms.gateways.smpp.settings import SmppSettings
from siftstream.sms.gateways.smpp.short_message import ShortMessage

# Characters in a message, with all its parts; and in its copies to all recipients.
_MAX_LENGTH, _MAX_COPIES_LENGTH = 2**16, 2**21
# A turn ends at this much work, so that one busy bind cannot hold up the others for long.
# Work is counted in characters, of which each copy of a message is worth some more.
_TURN_WORK, _WORK_A_COPY = 200_000, 300
_BIND_RESPONSES = {command | smpp.RESPONSE for command in smpp.BINDS}


@dataclass
class Turn:
    """The PDUs that one side has sent since the last turn of the event loop."""

    from_centre: bool
    taken_bytes: int = 0
    work: int = 0
    # For the other side, and for this one.
    onward: list[bytes] = field(default_factory=list)
    answers: list[bytes] = field(default_factory=list)
    # What must be judged, with its place in `onward`.
    messages: dict[ShortMessage, int] = field(default_factory=dict)
    error: smpp.BadPdu | None = None

    @property
    def is_full(self) -> bool:
        return self.work >= _TURN_WORK


class Session:
    """It starts no request of its own, so sequence numbers pass unchanged."""

    def __init__(self, settings: SmppSettings) -> None:
        # Set once the centre has accepted a bind.
        self.customer: str | None = None
        self.unbinding = self.draining = False
        # Requests that were passed on and have no response yet, by whether the centre sent them.
        self.unanswered = {False: 0, True: 0}
        self._bind: tuple[int, str] | None = None
        # Recipients that were cut from a `submit_multi`, by its sequence number.
        self._failures: dict[int, list[bytes]] = {}
        self._alphabet = "latin-1" if settings.smpp_latin1 else user_data.GSM
        self._mo_status = smpp.ESME_ROK if settings.smpp_ack_blocked_mo else smpp.ESME_RX_P_APPN

    @property
    def binding(self) -> bool:
        return self._bind is not None

    def read(self, stream: bytes, from_centre: bool) -> Turn:
        """What a client sends behind a bind is left in the stream until that has its response."""
        turn = Turn(from_centre)
        try:
            for command, pdu in smpp.split(stream):
                if turn.is_full or (self._bind and not from_centre):
                    break
                turn.taken_bytes += len(pdu)
                if command in smpp.WITH_A_MESSAGE:
                    self._read_message(command, pdu, turn)
                elif command & smpp.RESPONSE:
                    self._read_response(command, pdu, turn)
                elif command == smpp.REPLACE_SM:
                    # Its text names no alphabet and no recipient, so it cannot be judged.
                    turn.answers.append(smpp.response(pdu, smpp.ESME_RREPLACEFAIL))
                else:
                    self._read_request(command, pdu, turn)
        except smpp.BadPdu as error:
            turn.error = error
            turn.answers.append(smpp.build(smpp.GENERIC_NACK, smpp.ESME_RINVCMDLEN, error.sequence))
        return turn

    def refuse(self, turn: Turn, blocked: Blocked) -> None:
        for message, place in turn.messages.items():
            if message not in blocked:
                continue
            pdu = turn.onward[place]
            if blocked[message].issuperset(message.recipients):
                status = self._mo_status if turn.from_centre else smpp.ESME_RSUBMITFAIL
                turn.answers.append(smpp.response(pdu, status))
                turn.onward[place] = b""
                self._count_answer(turn.from_centre)
            else:
                turn.onward[place], self._failures[smpp.sequence_of(pdu)] = (
                    short_message.without_recipients(pdu, blocked[message])
                )

    def _read_message(self, command: int, pdu: bytes, turn: Turn) -> None:
        from_centre, status = turn.from_centre, None
        if self.draining:
            status = smpp.ESME_RX_T_APPN if from_centre else smpp.ESME_RTHROTTLED
        elif self.customer is None:
            # The centre should answer the same, but spam must not depend on that.
            status = None if from_centre else smpp.ESME_RINVBNDSTS
        elif message := short_message.read(
            command, pdu, self.customer, from_centre, self._alphabet
        ):
            length = len(message.text) * (message.part.total if message.part else 1)
            if length > _MAX_LENGTH or length * len(message.recipients) > _MAX_COPIES_LENGTH:
                status = smpp.ESME_RINVMSGLEN
            else:
                turn.messages[message] = len(turn.onward)
                turn.work += (length + _WORK_A_COPY) * len(message.recipients)
        if status is None:
            turn.onward.append(pdu)
            self.unanswered[from_centre] += 1
        else:
            turn.answers.append(smpp.response(pdu, status))

    def _read_request(self, command: int, pdu: bytes, turn: Turn) -> None:
        if command in smpp.BINDS and not turn.from_centre:
            self._bind = smpp.sequence_of(pdu), smpp.system_id(pdu)
        self.unbinding |= command == smpp.UNBIND
        self.unanswered[turn.from_centre] += command != smpp.ALERT_NOTIFICATION
        turn.onward.append(pdu)

    def _read_response(self, command: int, pdu: bytes, turn: Turn) -> None:
        if self._bind:
            sequence, system_id = self._bind
            if command in _BIND_RESPONSES and smpp.status_of(pdu) == smpp.ESME_ROK:
                self.customer = system_id
            if command in _BIND_RESPONSES or (
                command == smpp.GENERIC_NACK and smpp.sequence_of(pdu) == sequence
            ):
                self._bind = None
        if self._failures and turn.from_centre:
            failures = self._failures.pop(smpp.sequence_of(pdu), None)
            if failures and command == smpp.SUBMIT_MULTI | smpp.RESPONSE:
                pdu = short_message.with_failures(pdu, failures)
        self._count_answer(not turn.from_centre)
        turn.onward.append(pdu)

    def _count_answer(self, to_centre: bool) -> None:
        if self.unanswered[to_centre]:
            self.unanswered[to_centre] -= 1
