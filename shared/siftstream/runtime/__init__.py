"""The runtime. A lane's author needs only the names here, and never sees a transaction."""

from siftstream.kafka.records import Record
from siftstream.runtime.output import Output
from siftstream.runtime.records import (
    Forwarded,
    collection_of,
    identifier,
    is_deletion,
    json_value,
    parse_object,
    string_field,
)
from siftstream.runtime.topology import Followed, Latest, Processor, Stage, Topology

__all__ = [
    "Followed",
    "Forwarded",
    "Latest",
    "Output",
    "Processor",
    "Record",
    "Stage",
    "Topology",
    "collection_of",
    "identifier",
    "is_deletion",
    "json_value",
    "parse_object",
    "string_field",
]
