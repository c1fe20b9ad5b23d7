"""Turns what Twilio, Vonage, Jasmin and Kannel send into `sms.inbound` records."""

import re
from collections.abc import Mapping
from contextlib import suppress
from email.message import Message
from typing import Any
from urllib.parse import parse_qsl, unquote_to_bytes

from gsm0338 import Codec

from siftstream.errors import UserError

# Values stay bytes, since Jasmin and Kannel put UCS-2 and binary headers into them.
Form = dict[str, bytes]
Fields = dict[str, Any]

_MAX_FIELDS = 200
_GSM = Codec()
_ONLY_IN_GSM = frozenset({*range(32), 127} - {9, 10, 13})
# SMPP's data_coding, where it is not the default alphabet.
_SMPP_CODINGS = {1: "ascii", 3: "latin-1", 6: "iso8859-5", 7: "iso8859-8", 8: "utf-16-be"}
_KANNEL_UCS2 = b"2"
_KANNEL_CHARSETS = re.compile(r"utf-16[bl]e|iso-8859-\d+|windows-125\d")
# A header that holds only a concatenation element, with a reference of one byte or of two.
_CONCATENATION_HEADERS = (b"\x05\x00\x03", b"\x06\x08\x04")


def parse_form(encoded: bytes) -> Form:
    """The credential in `token` is dropped here, so that it can reach no record."""
    try:
        pairs = parse_qsl(
            encoded.decode("latin-1"), True, encoding="latin-1", max_num_fields=_MAX_FIELDS
        )
    except ValueError:
        raise UserError(f"a form may have at most {_MAX_FIELDS} fields") from None
    return {name: value.encode("latin-1") for name, value in pairs if name.lower() != "token"}


def form_of(fields: Mapping[str, Any]) -> Form | None:
    """A JSON object as a form, if it is a gateway's and not one of our records."""
    theirs = "text" not in fields or ("msisdn" in fields and "sender" not in fields)
    if not theirs or not {"MessageSid", "messageId", "content", "binary"} & fields.keys():
        return None
    given = ((name, value) for name, value in fields.items() if value is not None)
    return {name: str(value).encode(errors="surrogatepass") for name, value in given}


def kannel_form(headers: Mapping[str, str], body: bytes) -> Form:
    """What a `post-url` sends, under the names that a `get-url` uses."""
    content_type = Message()
    content_type["content-type"] = headers.get("content-type", "")
    form = {"text": body, "charset": content_type.get_content_charset("").encode()}
    for name in ("from", "to", "udh", "coding", "smsc"):
        if value := headers.get(f"x-kannel-{name}"):
            form[name] = value.encode("latin-1")
    # Kannel's guide says that this header is hexadecimal; Kannel 1.4 percent-encodes it.
    return form | {"udh": unquote_to_bytes(form.get("udh", b""))}


def from_form(form: Form) -> Fields:
    """The record, with the gateway's name in `gateway` and its other fields in `gateway_fields`."""
    rest = dict(form)
    if "MessageSid" in rest or "Body" in rest:
        gateway, fields = "twilio", _twilio(rest)
    elif "messageId" in rest or "msisdn" in rest:
        gateway, fields = "vonage", _vonage(rest)
    elif "content" in rest or "binary" in rest:
        gateway, fields = "jasmin", _jasmin(rest)
    else:
        gateway, fields = "kannel", _kannel(rest)
    others = {name: _decode(value) for name, value in rest.items()}
    fields |= {"gateway": gateway, "gateway_fields": others or None}
    return {name: value for name, value in fields.items() if value is not None}


def _twilio(form: Form) -> Fields:
    return _names(form, "MessageSid", "From", "To") | {"text": _decode(_required(form, "Body"))}


def _vonage(form: Form) -> Fields:
    fields = _names(form, "messageId", "msisdn", "to")
    # The account's key names no message, and the first word is in the text already.
    for name in ("api-key", "keyword"):
        form.pop(name, None)
    if "text" not in form and "data" in form:
        fields["text"] = _decode(_unhexed(form.pop("data")))
    else:
        fields["text"] = _decode(_required(form, "text"))
    fields["part"] = _part_in(_unhexed(form.pop("udh", b"")))
    if "concat-ref" in form:
        given = (_decode(form.pop(f"concat-{name}", b"")) for name in ("ref", "part", "total"))
        reference, *counts = given
        index, total = (int(n) if n.isdecimal() and len(n) < 9 else n for n in counts)
        fields["part"] = {"ref": reference, "index": index, "total": total}
    return fields


def _jasmin(form: Form) -> Fields:
    content = form.pop("content", b"")
    content = _unhexed(form.pop("binary", b"")) or content
    # Jasmin 0.11 sends the coding as one raw byte, and its manual shows it as a number.
    coding = form.pop("coding", b"0")
    number = int(coding) if coding.isdigit() and len(coding) <= 3 else sum(coding[:1])
    # It joins the parts itself, unless their reference has two bytes.
    part = _part_in(content) if content.startswith(_CONCATENATION_HEADERS) else None
    if part:
        content = content[content[0] + 1 :]
    # From 16 up, the same alphabets come with a message class.
    charset = _SMPP_CODINGS.get(number & 0b1100 if 16 <= number < 128 else number)
    # The default alphabet is the operator's choice: GSM 03.38, or something like ASCII.
    if not charset and content.isascii() and not _ONLY_IN_GSM.isdisjoint(content):
        text = _GSM.decode(content, "replace")[0]
    else:
        text = _decode(content, charset)
    return _names(form, "id", "from", "to") | {"text": text, "part": part}


def _kannel(form: Form) -> Fields:
    """Kannel's names are whatever the URL says, so this reads any plain form too."""
    for ours, theirs in (("sender", "from"), ("recipient", "to")):
        if ours in form:
            form[theirs] = form.pop(ours)
    named = _KANNEL_CHARSETS.fullmatch(_decode(form.pop("charset", b"")).lower())
    charset = named[0] if named else None
    if form.pop("coding", b"") == _KANNEL_UCS2:
        charset = "utf-16-be"
    return _names(form, "id", "from", "to") | {
        "text": _decode(_required(form, "text"), charset),
        "part": _part_in(_unhexed(form.pop("udh", b""))),
    }


def _names(form: Form, *theirs: str) -> Fields:
    values = (_decode(form.pop(name, b"")) or None for name in theirs)
    return dict(zip(("id", "sender", "recipient"), values, strict=True))


def _required(form: Form, name: str) -> bytes:
    if name not in form:
        raise UserError(f"`{name}` is missing")
    return form.pop(name)


def _unhexed(value: bytes) -> bytes:
    try:
        return bytes.fromhex(value.decode())
    except ValueError:
        return value


def _decode(content: bytes, charset: str | None = None) -> str:
    """Latin-1 keeps every byte of what its charset cannot read, so that nothing is refused."""
    with suppress(LookupError, ValueError):
        # Half an emoji is kept, to meet its other half in the next part.
        return content.decode(charset or "utf-8", "surrogatepass")
    return _decode(content) if charset else content.decode("latin-1")


def _part_in(header: bytes) -> Fields | None:
    """The concatenation element of a user data header (3GPP TS 23.040)."""
    elements = header[1 : 1 + sum(header[:1])]
    while len(elements) >= 2:
        kind, length = elements[:2]
        value, elements = elements[2 : 2 + length], elements[2 + length :]
        if (kind, len(value)) in ((0, 3), (8, 4)):
            return {"ref": int.from_bytes(value[:-2]), "index": value[-1], "total": value[-2]}
    return None
