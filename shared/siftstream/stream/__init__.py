"""The runtime. A lane's author needs only the names here, and never sees a transaction."""

from siftstream.stream.lane import (
    Followed,
    Lane,
    Latest,
    Processor,
    Stage,
    shared_topic,
    state_topic,
    work_topic,
)
from siftstream.stream.output import Output
from siftstream.stream.records import (
    Forwarded,
    Record,
    Refused,
    collection_of,
    identifier,
    is_deletion,
    json_value,
    parse_object,
    string_field,
)

__all__ = [
    "Followed",
    "Forwarded",
    "Lane",
    "Latest",
    "Output",
    "Processor",
    "Record",
    "Refused",
    "Stage",
    "collection_of",
    "identifier",
    "is_deletion",
    "json_value",
    "parse_object",
    "shared_topic",
    "state_topic",
    "string_field",
    "work_topic",
]
