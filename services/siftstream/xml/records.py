"""An `xml.versions` record, to and from its JSON."""

import base64
from collections.abc import Mapping
from typing import Any

from siftstream.errors import Refused
from siftstream.runtime.records import (
    DEFAULT_COLLECTION,
    collection_of,
    identifier,
    is_deletion,
    json_value,
    string_field,
)
from siftstream.xml.engine.version import Version


def parse_version(fields: Mapping[str, Any]) -> Version:
    """Raises `Refused`. The XML itself is not looked at."""
    name, collection, number = identifier(fields), collection_of(fields), fields.get("version")
    if is_deletion(fields):
        return Version(name, None, collection)
    number = number if type(number) is int and abs(number) < 2**62 else None
    if fields.get("xml_base64") is None:
        return Version(name, string_field(fields, "xml"), collection, number)
    if fields.get("xml") is not None:
        raise Refused("invalid_field", "give `xml` or `xml_base64`, but not both")
    # The `base64` command wraps its lines.
    encoded = string_field(fields, "xml_base64").replace("\n", "").replace("\r", "")
    try:
        return Version(name, base64.b64decode(encoded, validate=True), collection, number)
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
    if version.xml is None:
        fields["deleted"] = True
    elif isinstance(version.xml, str):
        fields["xml"] = version.xml
    else:
        fields["xml_base64"] = base64.b64encode(version.xml).decode()
    return fields
