"""An `xml.versions` record, to and from its JSON."""

import base64
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec

from siftstream.collections.metadata import COMMON_FIELDS, metadata_fields, metadata_of, own_time
from siftstream.errors import Refused
from siftstream.runtime.records import (
    DEFAULT_COLLECTION,
    collection_of,
    identifier,
    is_deletion,
    json_value,
    parse_object,
    string_field,
)
from siftstream.xml.engine.version import Version

MAX_METADATA_BYTES = 2**16
_WORTH_SKIMMING_BYTES = 4096
_raw_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_CONTENT_FIELDS = frozenset({"xml", "xml_base64"})
_OWN_FIELDS = _CONTENT_FIELDS | {"id", "version", "version_id"}
_RESERVED_FIELDS = _OWN_FIELDS | COMMON_FIELDS | {"time", "metadata"}


def parse_version(fields: Mapping[str, Any]) -> Version:
    """Raises `Refused`. The XML itself is not looked at."""
    name, collection, number = identifier(fields), collection_of(fields), fields.get("version")
    version_id = None if fields.get("version_id") is None else identifier(fields, "version_id")
    if is_deletion(fields):
        return Version(name, None, collection, version_id=version_id)
    number = number if type(number) is int and abs(number) < 2**62 else None
    return Version(
        name, _xml(fields), collection, number, own_time(fields), _metadata(fields), version_id
    )


def skim(value: bytes | None) -> dict[str, Any]:
    """A record's fields with its XML left empty, which spares decoding that. Raises `Refused`."""
    if value and len(value) > _WORTH_SKIMMING_BYTES:
        with suppress(ValueError, RecursionError, Refused):
            fields = _raw_fields(value)
            for name in fields.keys() & _CONTENT_FIELDS:
                if memoryview(fields[name])[0] == ord('"'):
                    fields[name] = msgspec.Raw(b'""')
            return parse_object(msgspec.json.encode(fields))
    return parse_object(value)


def _metadata(fields: Mapping[str, Any]) -> dict[str, Any] | None:
    """The other fields, with those of a `metadata` object."""
    stored = metadata_of(fields, _OWN_FIELDS)
    if len(stored) > MAX_METADATA_BYTES:
        detail = f"the other fields take {len(stored):,} bytes; the limit is {MAX_METADATA_BYTES:,}"
        raise Refused("too_large", detail)
    others = metadata_fields(stored)
    nested = others.pop("metadata") if isinstance(others.get("metadata"), dict) else {}
    return nested | others or None


def _xml(fields: Mapping[str, Any]) -> str | bytes:
    if fields.get("xml_base64") is None:
        return string_field(fields, "xml")
    if fields.get("xml") is not None:
        raise Refused("invalid_field", "give `xml` or `xml_base64`, but not both")
    # The `base64` command wraps its lines.
    encoded = string_field(fields, "xml_base64").replace("\n", "").replace("\r", "")
    try:
        return base64.b64decode(encoded, validate=True)
    except ValueError:
        raise Refused("invalid_field", "`xml_base64` is not Base64") from None


def keyed_record(version: Version) -> tuple[bytes, bytes]:
    value = json_value(version_fields(version._replace(version=None)))
    return version.id.encode(), value


def version_fields(version: Version) -> dict[str, Any]:
    fields: dict[str, Any] = {"id": version.id}
    if version.collection != DEFAULT_COLLECTION:
        fields["collection"] = version.collection
    if version.version is not None:
        fields["version"] = version.version
    if version.time is not None:
        fields["time"] = int(version.time) if version.time % 1 == 0 else version.time
    if version.version_id is not None:
        fields["version_id"] = version.version_id
    if version.metadata:
        is_flat = version.metadata.keys().isdisjoint(_RESERVED_FIELDS)
        fields |= version.metadata if is_flat else {"metadata": version.metadata}
    if version.xml is None:
        fields["deleted"] = True
    elif isinstance(version.xml, str):
        fields["xml"] = version.xml
    else:
        fields["xml_base64"] = base64.b64encode(version.xml).decode()
    return fields
