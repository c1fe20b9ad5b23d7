"""The file that `--sources` names, checked so that a mistake shows at the start."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec

from siftstream.app.sending import check_collection, input_topic
from siftstream.app.sources.paths import FieldPath
from siftstream.errors import UserError
from siftstream.records.files import read_text

# One path, several whose texts are joined, or an object's members.
Field = FieldPath | list[FieldPath] | dict[str, FieldPath]

# By input topic, the fields without which a record is of no use.
REQUIRED = {
    "sms.inbound": ("text",),
    "sms.feedback": ("text", "label"),
    "xml.versions": ("id", "xml"),
    "docs.inbound": ("id", "text"),
    "graph.edges": ("source", "target"),
    "rules.records": ("attributes", "decision"),
}
_WITHOUT_MEMBERS = ("text", "integer")


class Source(msgspec.Struct, forbid_unknown_fields=True):
    """One `[[source]]`, as it is written."""

    topic: str
    into: str
    fields: dict[str, str | list[str] | dict[str, str]]
    collection: str | None = None
    format: Literal["json", "text", "xml", "avro"] = "json"
    key_format: Literal["text", "json", "avro", "integer"] = "text"
    encoding: str = "utf-8"

    def parsed_fields(self) -> dict[str, Field]:
        return {name: _parsed(written) for name, written in self.fields.items()}


class _File(msgspec.Struct, forbid_unknown_fields=True):
    source: list[dict[str, Any]]


def read_sources(path: Path) -> list[Source]:
    try:
        entries = msgspec.convert(tomllib.loads(read_text(path)), _File).source
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, RecursionError) as error:
        raise UserError(f"{path} must be TOML with [[source]] tables: {error}") from None
    sources = []
    for number, entry in enumerate(entries, 1):
        try:
            sources.append(source := msgspec.convert(entry, Source))
            _check(source)
        except (UserError, msgspec.ValidationError) as error:
            raise UserError(f"{path}, source {number}: {error}") from None
    return sources


def paths_in(field: Field) -> Iterator[FieldPath]:
    if isinstance(field, FieldPath):
        return iter([field])
    return iter(field.values() if isinstance(field, dict) else field)


def _parsed(written: str | list[str] | dict[str, str]) -> Field:
    if isinstance(written, dict):
        return {name: FieldPath.parse(path) for name, path in written.items()}
    if isinstance(written, list):
        return list(map(FieldPath.parse, written))
    return FieldPath.parse(written)


def _check(source: Source) -> None:
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,249}", source.topic):
        raise UserError(f"{source.topic!r} cannot be the name of a Kafka topic")
    into, fields = input_topic(source.into), source.parsed_fields()
    if source.collection is not None:
        check_collection(into, source.collection, "`collection`")
    for name in REQUIRED[into.name]:
        if not fields.get(name):
            raise UserError(f"{into.name} needs `{name}` among the `fields`")
    formats = {"value": ("format", source.format), "key": ("key_format", source.key_format)}
    for path in (path for field in fields.values() for path in paths_in(field)):
        setting, format_ = formats.get(path.root, ("", "json"))
        if path.steps and format_ in _WITHOUT_MEMBERS:
            raise UserError(f"{path} names a member, but the `{setting}` is {format_}")
    try:
        b"a".decode(source.encoding, "replace")
    except (LookupError, ValueError):
        raise UserError(f"there is no encoding named {source.encoding!r}") from None
