"""Makes a lane's input record of a record on a user's topic."""

import base64
import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import msgspec

from siftstream.app.sources.avro import Registry, framing
from siftstream.app.sources.declaration import REQUIRED, Field, Source, paths_in
from siftstream.app.sources.paths import FieldPath
from siftstream.errors import Refused, UserError
from siftstream.records.libraries import xml_root
from siftstream.records.named import joined
from siftstream.runtime import Forwarded, Record, parse_object

_encode = msgspec.json.Encoder(decimal_format="number").encode
_NOT_TEXT = ("weight", "time", "deleted")
# What a deletion must name. Messages cannot be deleted.
_IDENTITY = {
    "xml.versions": ("id",),
    "docs.inbound": ("id",),
    "graph.edges": ("source", "target"),
    "rules.records": ("id",),
}


class Mapping:
    def __init__(self, source: Source, registry: Registry) -> None:
        self._source, self._registry, self._fields = source, registry, source.parsed_fields()
        self._paths = [path for field in self._fields.values() for path in paths_in(field)]
        self._roots = {path.root for path in self._paths}
        self._formats = {"value": source.format, "key": source.key_format}
        self._in_avro = [part for part in self._roots if self._formats.get(part) == "avro"]
        self._tombstone_refusal = _why_no_tombstone(source.into, self._fields)

    def prepare(self, records: Sequence[Record]) -> None:
        """Raises `Postponed` until all that these records need is at hand."""
        self._registry.require(
            frame[0]
            for part in self._in_avro
            for record in records
            if (frame := framing(getattr(record, part) or b"", record.headers, part))
        )

    def value_of(self, record: Forwarded) -> bytes:
        """Raises `Refused`."""
        source, is_tombstone = self._source, record.value is None
        if is_tombstone and self._tombstone_refusal:
            raise Refused("null", self._tombstone_refusal)
        roots, fields = {root: self._root(root, record) for root in self._roots}, {}
        for name, field in self._fields.items():
            found = field.follow(roots[field.root]) if type(field) is FieldPath else None
            # Most fields are one string, which needs nothing more.
            if type(found) is not str or name in _NOT_TEXT:
                name, found = self._converted(name, self._field(name, field, roots))
            if found is not None:
                fields[name] = found
        if source.collection is not None:
            fields.setdefault("collection", source.collection)
        if is_tombstone:
            fields["deleted"] = True
        is_deletion = source.into in _IDENTITY and fields.get("deleted") is True
        for name in (_IDENTITY if is_deletion else REQUIRED)[source.into]:
            if name not in fields and not (name == "xml" and "xml_base64" in fields):
                where = source.fields.get(name, "no path")
                raise Refused("missing_field", f"`{name}` is missing ({where})")
        return _json(fields)

    def _root(self, root: str, record: Forwarded) -> Any:
        if root == "header":
            return dict(record.headers)
        if root == "offset":
            return f"{record.origin_topic}/{record.origin_partition}/{record.origin_offset}"
        content, format_ = record.key if root == "key" else record.value, self._formats[root]
        if content is None or format_ == "xml":
            return content
        if format_ == "json":
            return _parsed(content)
        if format_ == "avro":
            return self._registry.decode(content, record.headers, root)
        if format_ == "integer":
            return int.from_bytes(content[:8], signed=True) if len(content) in (4, 8) else None
        if root == "key" and content.startswith(b"\0"):
            raise Refused("invalid_field", "the key is binary; see `key_format`")
        return self._text(content, root)

    def _field(self, name: str, field: Field, roots: dict[str, Any]) -> Any:
        if isinstance(field, FieldPath):
            return self._at(field, roots)
        if isinstance(field, dict):
            return {member: self._plain(path, roots) for member, path in field.items()}
        parts = [self._plain(path, roots) for path in field]
        if any(type(part) in (list, dict) for part in parts):
            raise Refused("invalid_field", "only strings and numbers can be joined")
        if name == "text":
            return None if parts.count(None) == len(parts) else joined(parts)
        return None if None in parts else "/".join(map(str, parts))

    def _at(self, path: FieldPath, roots: dict[str, Any]) -> Any:
        content = roots[path.root]
        if path.steps and self._formats.get(path.root) == "xml" and content is not None:
            if "element" not in roots:
                roots["element"] = _element(content)
            return path.follow_in_xml(roots["element"])
        found = path.follow(content)
        if type(found) is not dict:
            return found
        # Or a row's decision would be one of its attributes too.
        taken = {p.steps[-1] for p in self._paths if p.steps and (p.root, p.steps[:-1]) == path}
        return {name: member for name, member in found.items() if name not in taken}

    def _plain(self, path: FieldPath, roots: dict[str, Any]) -> Any:
        found = self._at(path, roots)
        return self._text(found, str(path)) if type(found) is bytes else found

    def _converted(self, name: str, found: Any) -> tuple[str, Any]:
        """Keys and headers hold only text, whatever the lane expects."""
        if type(found) is bytes:
            if (self._source.into, name) == ("xml.versions", "xml"):
                return "xml_base64", base64.b64encode(found).decode()
            found = self._text(found, f"`{name}`")
        if type(found) is not str or name not in _NOT_TEXT:
            return name, found
        with suppress(ValueError):
            return name, msgspec.convert(
                found.lower(), bool if name == "deleted" else float, strict=False
            )
        return name, found

    def _text(self, content: bytes, what: str) -> str:
        try:
            return content.decode(self._source.encoding)
        except UnicodeError:
            raise Refused("not_utf8", f"{what} is not {self._source.encoding}") from None


def _why_no_tombstone(into: str, fields: dict[str, Field]) -> str | None:
    if into not in _IDENTITY:
        return "the record has no value"
    for name in (*_IDENTITY[into], "collection"):
        if any(path.root in ("value", "offset") for path in paths_in(fields.get(name, []))):
            return f"a tombstone deletes only if `{name}` comes from the key or a header"
    return None


def _parsed(content: bytes) -> Any:
    try:
        return msgspec.json.decode(content)
    except (ValueError, RecursionError):
        # Half an emoji, from a message cut in two, is valid JSON that only this parser takes.
        with suppress(ValueError, RecursionError):
            return json.loads(content.decode("utf-8-sig"))
    return parse_object(content)


def _element(content: bytes) -> Any:
    try:
        return xml_root(content)
    except UserError as error:
        raise Refused("invalid_field", str(error)) from None


def _json(fields: dict[str, Any]) -> bytes:
    try:
        return _encode(fields)
    except UnicodeEncodeError:
        return json.dumps(fields, default=str).encode()
