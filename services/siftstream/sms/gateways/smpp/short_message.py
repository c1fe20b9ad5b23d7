"""Reads what the filter needs from the four PDUs that carry a message."""

import re
import struct
from dataclasses import dataclass

from siftstream.sms.gateways import user_data
from siftstream.sms.gateways.smpp import pdu as smpp
from siftstream.sms.gateways.user_data import Concatenation

# Each begins with service_type and the sender. An address follows its type and numbering plan.
_START = rb"[^\0]{0,64}\0 .. ([^\0]{0,100})\0"
_RECIPIENT = rb".. ([^\0]{0,100})\0"
# Captures esm_class, data_coding and sm_length.
_OPTIONS = rb"(.) .. [^\0]{0,64}\0 [^\0]{0,64}\0 .. (.) . (.)"
_FLAGS = re.DOTALL | re.VERBOSE
_SUBMIT_SM = re.compile(_START + _RECIPIENT + _OPTIONS, _FLAGS)
_DATA_SM = re.compile(_START + _RECIPIENT + rb"(.) . (.) ()", _FLAGS)
_MULTI_START = re.compile(_START + rb"(.)", _FLAGS)
# An address, or the name of a distribution list.
_MULTI_RECIPIENT = re.compile(rb"(?: \x01(..) | \x02 ) ([^\0]{0,100})\0", _FLAGS)
_MULTI_OPTIONS = re.compile(_OPTIONS, _FLAGS)

# In esm_class.
_HAS_HEADER, _RECEIPT_TYPES = 0x40, 0x3C
_TLV = struct.Struct(">HH")
_RECEIPTED_MESSAGE_ID, _MESSAGE_PAYLOAD = 0x001E, 0x0424
_SAR_REFERENCE, _SAR_NUMBER, _SAR_TOTAL = 0x020C, 0x020F, 0x020E


@dataclass(eq=False, slots=True)
class ShortMessage:
    customer: str
    mobile_originated: bool
    sender: str
    recipients: list[str]
    text: str
    binary: bool
    # None for a whole message, and for numbers that a handset would ignore.
    part: Concatenation | None


def read(
    command: int, pdu: bytes, customer: str, from_centre: bool, default_alphabet: str
) -> ShortMessage | None:
    """None for a receipt. Only the centre's word is taken for that."""
    if command == smpp.SUBMIT_MULTI:
        start, listed, fields = _multi_fields(pdu)
        sender, recipients = start[1], [recipient[2].decode("latin-1") for recipient in listed]
        esm_class, data_coding, length = fields.groups()
    else:
        fields = _match(_DATA_SM if command == smpp.DATA_SM else _SUBMIT_SM, pdu, smpp.HEADER.size)
        sender, recipient, esm_class, data_coding, length = fields.groups()
        recipients = [recipient.decode("latin-1")]
    if from_centre and esm_class[0] & _RECEIPT_TYPES:
        return None
    end = fields.end() + int.from_bytes(length)
    content, part, header = pdu[fields.end() : end], None, user_data.NO_HEADER
    if end != len(pdu):
        optional, payload = _optional_parameters(pdu, end)
        if from_centre and _RECEIPTED_MESSAGE_ID in optional:
            return None
        content += payload
        if _SAR_REFERENCE in optional:
            tags = _SAR_REFERENCE, _SAR_NUMBER, _SAR_TOTAL
            part = Concatenation(*(int.from_bytes(optional.get(tag, b"")[-4:]) for tag in tags))
    if esm_class[0] & _HAS_HEADER:
        header = user_data.read_header(content)
        content, part = content[header.size :], header.part or part
    if part and not (1 <= part.number <= part.total and 2 <= part.total <= 255):
        part = None
    alphabet = user_data.alphabet_of(data_coding[0], default_alphabet)
    text, binary = user_data.decode(content, alphabet, header), alphabet == user_data.BINARY
    return ShortMessage(
        customer, from_centre, sender.decode("latin-1"), recipients, text, binary, part
    )


def without_recipients(multi: bytes, blocked: set[str]) -> tuple[bytes, list[bytes]]:
    """A `submit_multi` to the others, and an `unsuccess_sme` for each that is left out."""
    start, listed, options = _multi_fields(multi)
    kept, failures = [], []
    for recipient in listed:
        if recipient[2].decode("latin-1") in blocked:
            address = (recipient[1] or b"\0\0") + recipient[2] + b"\0"
            failures.append(address + smpp.ESME_RSUBMITFAIL.to_bytes(4))
        else:
            kept.append(recipient[0])
    body = start[0][:-1] + bytes([len(kept)]) + b"".join(kept) + multi[options.start() :]
    return smpp.with_body(multi, body), failures


def with_failures(multi_response: bytes, failures: list[bytes]) -> bytes:
    message_id, _, rest = multi_response[smpp.HEADER.size :].partition(b"\0")
    count = min(int.from_bytes(rest[:1]) + len(failures), 255)
    body = b"%s\0%c%s%s" % (message_id, count, b"".join(failures), rest[1:])
    return smpp.with_body(multi_response, body)


def _multi_fields(pdu: bytes) -> tuple[re.Match[bytes], list[re.Match[bytes]], re.Match[bytes]]:
    start = last = _match(_MULTI_START, pdu, smpp.HEADER.size)
    listed = []
    for _ in range(start[2][0]):
        listed.append(last := _match(_MULTI_RECIPIENT, pdu, last.end()))
    return start, listed, _match(_MULTI_OPTIONS, pdu, last.end())


def _match(fields: re.Pattern[bytes], pdu: bytes, start: int) -> re.Match[bytes]:
    if found := fields.match(pdu, start):
        return found
    raise smpp.BadPdu("a message's fields are cut short or too long", smpp.sequence_of(pdu))


def _optional_parameters(pdu: bytes, start: int) -> tuple[dict[int, bytes], bytes]:
    """By tag, and every payload joined, since a centre may take any of several."""
    values, payloads = {}, []
    while start + _TLV.size <= len(pdu):
        tag, length = _TLV.unpack_from(pdu, start)
        start += _TLV.size + length
        values[tag] = pdu[start - length : start]
        if tag == _MESSAGE_PAYLOAD:
            payloads.append(values[tag])
    if start > len(pdu):
        raise smpp.BadPdu("a message or a TLV is longer than its PDU", smpp.sequence_of(pdu))
    return values, b"".join(payloads)
