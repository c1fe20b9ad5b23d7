"""A record as it is read, and as it is written."""

from typing import Protocol

Headers = list[tuple[str, bytes | None]]
KeyValue = tuple[bytes | None, bytes | None]
Outgoing = tuple[bytes | None, bytes | None, Headers]


class Record(Protocol):
    @property
    def key(self) -> bytes | None: ...
    @property
    def value(self) -> bytes | None: ...
    @property
    def headers(self) -> Headers: ...
    @property
    def offset(self) -> int: ...
    @property
    def timestamp(self) -> int:
        """Milliseconds since 1970, as the producer gave them."""
