"""Turns what Twilio, Vonage, Jasmin and Kannel send into `sms.inbound` records."""

import re
from collections.abc import Mapping
from email.message import Message
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote_to_bytes

from siftstream.errors import UserError
from siftstream.sms.gateways import user_data
from siftstream.sms.gateways.user_data import Header, plain_text

# Values stay bytes, since Jasmin and Kannel put UCS-2 and binary headers into them.
Form = dict[str, bytes]
Fields = dict[str, Any]

_MAX_FIELDS = 200
_TWILIO_INBOUND = (b"received", b"receiving")
_KANNEL_UCS2 = b"2"
_KANNEL_CHARSETS = re.compile(r"utf-16[bl]e|iso-8859-([1-9]|1[013-6])|windows-125[0-8]")


class Notice(NamedTuple):
    """A gateway's call. A receipt, or a check of the URL, has no record."""

    gateway: str
    record: Fields | None


def parse_pairs(encoded: bytes) -> list[tuple[str, bytes]]:
    try:
        pairs = parse_qsl(
            encoded.decode("latin-1"), True, encoding="latin-1", max_num_fields=_MAX_FIELDS
        )
    except ValueError:
        raise UserError(f"a form may have at most {_MAX_FIELDS} fields") from None
    return [(name, value.encode("latin-1")) for name, value in pairs]


def parse_form(encoded: bytes) -> Form:
    """The credential in `token` is dropped here, so that it can reach no record."""
    return {name: value for name, value in parse_pairs(encoded) if name.lower() != "token"}


def form_of(fields: Mapping[str, Any]) -> Form:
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


def from_json(fields: Fields) -> Notice | None:
    """None if the object is one of our own records."""
    if "message_uuid" in fields and "sender" not in fields:
        rest = dict(fields)
        return _notice("vonage", _vonage_messages(rest), rest)
    theirs = "text" not in fields or ("msisdn" in fields and "sender" not in fields)
    if theirs and {"MessageSid", "messageId", "content", "binary"} & fields.keys():
        return from_form(form_of(fields))
    return None


def from_form(form: Form) -> Notice:
    rest = dict(form)
    if "MessageSid" in rest or "Body" in rest:
        gateway, fields = "twilio", _twilio(rest)
    elif "messageId" in rest or "msisdn" in rest:
        gateway, fields = "vonage", _vonage_sms(rest)
    elif "content" in rest or "binary" in rest:
        gateway, fields = "jasmin", _jasmin(rest)
    elif {"message_status", "id", "level"} <= rest.keys():
        gateway, fields = "jasmin", None
    else:
        gateway, fields = "kannel", _kannel(rest)
    return _notice(gateway, fields, {name: plain_text(value) for name, value in rest.items()})


def _notice(gateway: str, fields: Fields | None, others: Fields) -> Notice:
    if fields is None:
        return Notice(gateway, None)
    fields |= {"gateway": gateway, "gateway_fields": others or None}
    return Notice(gateway, {name: value for name, value in fields.items() if value is not None})


def _twilio(form: Form) -> Fields | None:
    status = form.get("MessageStatus") or form.get("SmsStatus")
    if status and status not in _TWILIO_INBOUND:
        return None
    if "NumMedia" in form:
        form.setdefault("Body", b"")
    return _names(form, "MessageSid", "From", "To") | {"text": plain_text(_required(form, "Body"))}


def _vonage_sms(form: Form) -> Fields | None:
    if "status" in form and not {"text", "data"} & form.keys():
        return None
    fields = _names(form, "messageId", "msisdn", "to")
    # Credentials name no message, and the first word is in the text already.
    for name in ("api-key", "sig", "nonce", "keyword"):
        form.pop(name, None)
    if "text" not in form and "data" in form:
        fields["text"] = plain_text(_unhexed(form.pop("data")))
    else:
        fields["text"] = plain_text(_required(form, "text"))
    fields["part"] = _part_in(_header_in(form))
    if "concat-ref" in form:
        given = (plain_text(form.pop(f"concat-{name}", b"")) for name in ("ref", "part", "total"))
        reference, *counts = given
        index, total = (int(n) if n.isdecimal() and len(n) < 9 else n for n in counts)
        fields["part"] = {"ref": reference, "index": index, "total": total}
    return fields


def _vonage_messages(fields: Fields) -> Fields | None:
    if "status" in fields and not {"text", "message_type"} & fields.keys():
        return None
    text = fields.pop("text", None)
    if text is None:
        # A picture, a file or the like is described under the name of its type.
        attachment = fields.get(str(fields.get("message_type")))
        text = attachment.get("caption") if isinstance(attachment, dict) else None
    if not isinstance(text, str | None):
        raise UserError("`text` must be a string")
    names = {"id": "message_uuid", "sender": "from", "recipient": "to"}
    return {ours: fields.pop(theirs, None) for ours, theirs in names.items()} | {"text": text or ""}


def _jasmin(form: Form) -> Fields:
    content = form.pop("content", b"")
    content = _unhexed(form.pop("binary", b"")) or content
    # Jasmin 0.11 sends the coding as one raw byte, and its manual shows it as a number.
    coding = form.pop("coding", b"0")
    number = int(coding) if coding.isdigit() and len(coding) <= 3 else sum(coding[:1])
    # It removes only a header that is one short concatenation element, and flags no other.
    header = user_data.unannounced_header(content)
    alphabet = user_data.alphabet_of(number, user_data.GSM_OR_ASCII)
    text = user_data.decode(content[header.size :], alphabet, header)
    return _names(form, "id", "from", "to") | {"text": text, "part": _part_in(header)}


def _kannel(form: Form) -> Fields:
    """Kannel's names are whatever the URL says, so this reads any plain form too."""
    for ours, theirs in (("sender", "from"), ("recipient", "to")):
        if ours in form:
            form[theirs] = form.pop(ours)
    content = _required(form, "text")
    named = _KANNEL_CHARSETS.fullmatch(plain_text(form.pop("charset", b"")).lower())
    if form.pop("coding", b"") == _KANNEL_UCS2 or (named and named[0] == "utf-16be"):
        text = user_data.decode(content, user_data.UCS2)
    else:
        text = user_data.decode(content, named[0]) if named else plain_text(content)
    return _names(form, "id", "from", "to") | {"text": text, "part": _part_in(_header_in(form))}


def _names(form: Form, *theirs: str) -> Fields:
    values = (plain_text(form.pop(name, b"")) or None for name in theirs)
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


def _header_in(form: Form) -> Header:
    return user_data.read_header(_unhexed(form.pop("udh", b"")))


def _part_in(header: Header) -> Fields | None:
    if not (part := header.part):
        return None
    return {"ref": part.reference, "index": part.number, "total": part.total}
