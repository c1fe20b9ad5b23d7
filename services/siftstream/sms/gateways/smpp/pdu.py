"""SMPP 3.4's framing, and the few commands and statuses that a proxy must know."""

import struct
from collections.abc import Iterator

from siftstream.errors import UserError

# Length, command, status and sequence number.
HEADER = struct.Struct(">IIII")
# The largest `message_payload`, with 255 recipients.
MAX_PDU_BYTES = 72 * 1024

RESPONSE = GENERIC_NACK = 0x8000_0000
BIND_RECEIVER, BIND_TRANSMITTER, BIND_TRANSCEIVER = BINDS = 0x01, 0x02, 0x09
SUBMIT_SM, DELIVER_SM, UNBIND, SUBMIT_MULTI, DATA_SM = 0x04, 0x05, 0x06, 0x21, 0x103
REPLACE_SM, ALERT_NOTIFICATION = 0x07, 0x102
WITH_A_MESSAGE = frozenset({SUBMIT_SM, DELIVER_SM, SUBMIT_MULTI, DATA_SM})

ESME_ROK, ESME_RINVMSGLEN, ESME_RINVCMDLEN, ESME_RINVBNDSTS = 0x00, 0x01, 0x02, 0x04
ESME_RREPLACEFAIL = 0x13
ESME_RSUBMITFAIL, ESME_RTHROTTLED, ESME_RX_T_APPN, ESME_RX_P_APPN = 0x45, 0x58, 0x64, 0x65

# An empty message id, and no failed recipients. A `submit_sm_resp` with an error has no body.
_EMPTY_BODIES = {DELIVER_SM: b"\0", DATA_SM: b"\0", SUBMIT_MULTI: b"\0\0"}


class BadPdu(UserError):
    """Its message never quotes the PDU, which may hold a password."""

    def __init__(self, detail: str, sequence: int) -> None:
        super().__init__(detail)
        self.sequence = sequence


def split(stream: bytes) -> Iterator[tuple[int, bytes]]:
    """The command and the bytes of each whole PDU at the start of a stream."""
    start = 0
    while len(stream) - start >= HEADER.size:
        length, command, _, sequence = HEADER.unpack_from(stream, start)
        if not HEADER.size <= length <= MAX_PDU_BYTES:
            raise BadPdu(f"a PDU must have {HEADER.size} to {MAX_PDU_BYTES:,} bytes", sequence)
        if start + length > len(stream):
            return
        yield command, stream[start : start + length]
        start += length


def build(command: int, status: int, sequence: int, body: bytes = b"") -> bytes:
    return HEADER.pack(HEADER.size + len(body), command, status, sequence) + body


def with_body(pdu: bytes, body: bytes) -> bytes:
    _, command, status, sequence = HEADER.unpack_from(pdu)
    return build(command, status, sequence, body)


def response(request: bytes, status: int) -> bytes:
    _, command, _, sequence = HEADER.unpack_from(request)
    return build(command | RESPONSE, status, sequence, _EMPTY_BODIES.get(command, b""))


def status_of(pdu: bytes) -> int:
    return int.from_bytes(pdu[8:12])


def sequence_of(pdu: bytes) -> int:
    return int.from_bytes(pdu[12:16])


def system_id(bind: bytes) -> str:
    name, ended, _ = bind[HEADER.size :].partition(b"\0")
    if not ended:
        raise BadPdu("a bind's system_id has no end", sequence_of(bind))
    return name.decode("latin-1")
