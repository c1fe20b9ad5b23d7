"""A version of a document, as it arrives."""

from typing import Any, NamedTuple


class Version(NamedTuple):
    id: str
    # Text, exact bytes, or None for a deletion.
    xml: str | bytes | None
    collection: str = "default"
    # The sender's own number, which only an archive keeps.
    version: int | None = None
    # Its own time, in seconds since 1970.
    time: float | None = None
    metadata: dict[str, Any] | None = None
    # A document takes each of these once, so a record that has one can be sent again.
    version_id: str | None = None

    def __repr__(self) -> str:
        content = "deleted" if self.xml is None else f"length {len(self.xml):,}"
        return f"<Version {self.id!r} in {self.collection!r}, {content}>"
