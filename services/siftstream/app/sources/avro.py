"""Avro as Confluent's serialisers frame it, with schemas from a registry."""

import base64
import io
import logging
import math
import time
import uuid
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

import fastavro
import orjson

from siftstream.errors import Refused
from siftstream.kafka.records import Headers
from siftstream.program.logs import warn_sparingly
from siftstream.runtime.topology import Postponed

log = logging.getLogger(__name__)

_SCHEMA_NOT_FOUND = 40403
_REQUEST_SECONDS = 10
# The lane's thread waits this long for an answer, and then does other work.
_PATIENCE_SECONDS = 0.02
# After this long without a question, a refused schema is asked for again, as a replay needs.
_REFUSAL_SECONDS = 5


def framing(content: bytes, headers: Headers, part: str) -> tuple[str, int] | None:
    """The registry's path to the schema of a key or value, and where its data starts."""
    in_header = dict(headers).get(f"__{part}_schema_id")
    frame = in_header or content
    if frame[:1] == b"\0" and len(frame) >= 5:
        return f"/schemas/ids/{int.from_bytes(frame[1:5])}", 0 if in_header else 5
    if frame[:1] == b"\1" and len(frame) >= 17:
        return f"/schemas/guids/{uuid.UUID(bytes=frame[1:17])}", 0 if in_header else 17
    return None


class Registry:
    """It asks on a thread of its own, so that an outage holds up nothing else in the lane."""

    def __init__(self, url: str, login: str) -> None:
        self._url, self._login = url.rstrip("/"), base64.b64encode(login.encode()).decode()
        self._asker = ThreadPoolExecutor(1, thread_name_prefix="registry")
        self._known: dict[str, Any] = {}
        self._refused: dict[str, str] = {}
        self._question: Future[None] | None = None
        self._answered_at = -math.inf

    def require(self, paths: Iterable[str]) -> None:
        """Raises `Postponed` until the registry has answered for each of these schemas."""
        wanted = set(paths) - self._known.keys()
        if wanted and (self._question is None or self._question.done()):
            if time.monotonic() > self._answered_at + _REFUSAL_SECONDS:
                self._refused.clear()
            if unasked := wanted - self._refused.keys():
                self._question = self._asker.submit(self._learn, unasked)
                wait([self._question], _PATIENCE_SECONDS)
        if not all(path in self._known or path in self._refused for path in wanted):
            raise Postponed

    def decode(self, content: bytes, headers: Headers, part: str) -> Any:
        """Call `require` first."""
        if (frame := framing(content, headers, part)) is None:
            raise Refused("not_avro", f"the {part} does not start with a schema's id")
        path, start = frame
        if path not in self._known:
            why = self._refused.get(path)
            raise Refused("unknown_schema", why) if why else Postponed
        schema = self._known[path]
        if (schema["type"] if type(schema) is dict else schema) == "bytes":
            # Confluent writes these without their length.
            return content[start:]
        try:
            return fastavro.schemaless_reader(io.BytesIO(content[start:]), schema)
        except Exception as error:
            # For damaged data, fastavro raises whatever its parser happens to meet.
            detail = f"the {part} does not fit {path}: {type(error).__name__}"
            raise Refused("not_avro", detail) from None

    def _learn(self, paths: Iterable[str]) -> None:
        for path in paths:
            try:
                self._known[path] = self._schema(path, {})
            except Refused as refusal:
                self._refused[path] = str(refusal)
            except Exception as error:
                # A wrong address or login is no fault of the records, so they wait for that too.
                cause = f"HTTP {error.code}" if isinstance(error, HTTPError) else "no usable answer"
                warn_sparingly(log, f"the schema registry gives {cause}; Avro sources wait for it")
                return
            self._answered_at = time.monotonic()

    def _schema(self, path: str, named: dict[str, Any]) -> Any:
        answer = self._get(path)
        if (kind := answer.get("schemaType", "AVRO")) != "AVRO":
            raise Refused("unknown_schema", f"{path} is {kind}, not Avro")
        text = answer["schema"]
        for each in answer.get("references") or ():
            if each["name"] not in named:
                subject = quote(each["subject"], safe="")
                self._schema(f"/subjects/{subject}/versions/{int(each['version'])}", named)
        try:
            return fastavro.parse_schema(orjson.loads(text), named)
        except (ValueError, fastavro.schema.SchemaParseException) as error:
            raise Refused("unknown_schema", f"{path} cannot be read: {error}") from None

    def _get(self, path: str) -> Any:
        # A record keeps its schema after that has been retired.
        request = Request(self._url + path + "?deleted=true" * path.startswith("/subjects"))
        if self._login:
            request.add_unredirected_header("Authorization", f"Basic {self._login}")
        try:
            with urlopen(request, timeout=_REQUEST_SECONDS) as response:
                return orjson.loads(response.read())
        except HTTPError as error:
            if error.code == 404 and str(_SCHEMA_NOT_FOUND).encode() in error.read():
                raise Refused("unknown_schema", f"the registry does not have {path}") from None
            raise
