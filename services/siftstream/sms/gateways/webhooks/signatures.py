"""Verifies the signatures of Twilio and Vonage, which stand in for a token in the URL."""

import base64
import hashlib
import hmac
from contextlib import suppress

import jwt
from fastapi import Request

from siftstream.errors import UserError
from siftstream.program.settings import WorkerSettings
from siftstream.sms.gateways.webhooks import forms
from siftstream.sms.records import MAX_RECORD_BYTES, encoded, parse_fields

# Neither vendor's request need name its hash, but the signature's length in bytes tells.
_HASHES = {16: "md5", 20: "sha1", 32: "sha256", 64: "sha512"}


def is_signed(request: Request, body: bytes, worker: WorkerSettings) -> bool:
    if len(body) > MAX_RECORD_BYTES:
        return False
    with suppress(UserError, ValueError, KeyError, jwt.InvalidTokenError):
        if "x-twilio-signature" in request.headers:
            return bool(worker.twilio_secret) and _by_twilio(request, body, worker.twilio_secret)
        return bool(worker.vonage_secret) and _by_vonage(request, body, worker.vonage_secret)
    return False


def _by_twilio(request: Request, body: bytes, secret: str) -> bool:
    """It signs the URL, followed by each posted name and value in order."""
    given = base64.b64decode(request.headers["x-twilio-signature"])
    pairs = sorted(set(forms.parse_pairs(body)))
    posted = b"".join(name.encode("latin-1") + value for name, value in pairs)
    return any(
        hmac.compare_digest(given, hmac.digest(secret.encode(), url + posted, _HASHES[len(given)]))
        for url in _public_urls(request)
    )


def _public_urls(request: Request) -> list[bytes]:
    """A proxy in front hides the scheme, and Twilio signs with or without the port."""
    host = request.headers.get("x-forwarded-host") or request.headers.get("host", "")
    name = host.rpartition(":")[0] or host
    prefix = request.headers.get("x-forwarded-prefix", "").rstrip("/")
    query = request.scope["query_string"]
    target = prefix.encode() + request.scope["raw_path"] + (query and b"?" + query)
    return [
        f"{scheme}://{authority}".encode() + target
        for scheme, port in (("https", 443), ("http", 80))
        for authority in {host, name, f"{name}:{port}"}
    ]


def _by_vonage(request: Request, body: bytes, secret: str) -> bool:
    query = forms.parse_form(request.scope["query_string"])
    if request.method == "GET" and not (query or body):
        # Its check of the URL is unsigned, and submits nothing.
        return True
    fields = parse_fields(body) if body.lstrip().startswith(b"{") else None
    form = forms.form_of(fields) if fields else forms.parse_form(body) or query
    if "sig" in form:
        return _has_sig(form, secret.encode())
    token = request.headers.get("authorization", "").partition(" ")[2]
    # A clock that is a second behind Vonage's must lose no message.
    claims = jwt.decode(token, secret, ["HS256"], options={"verify_iat": False})
    compact = encoded(fields or {name: value.decode() for name, value in form.items()})
    payloads = [body, compact] if body else [compact]
    return claims["payload_hash"] in [hashlib.sha256(each).hexdigest() for each in payloads]


def _has_sig(form: forms.Form, secret: bytes) -> bool:
    """The SMS API signs its sorted parameters, by HMAC or by MD5 with the secret appended."""
    given = bytes.fromhex(form["sig"].decode())
    signed = b"".join(
        b"&%s=%s" % (name.encode(), value.replace(b"&", b"_").replace(b"=", b"_"))
        for name, value in sorted(form.items())
        if name != "sig"
    )
    digests = (
        hmac.digest(secret, signed, _HASHES[len(given)]),
        hashlib.md5(signed + secret).digest(),
    )
    return any(hmac.compare_digest(given, digest) for digest in digests)
