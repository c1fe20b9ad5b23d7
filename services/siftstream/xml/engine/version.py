"""A version of a document, as it arrives."""

from typing import NamedTuple


class Version(NamedTuple):
    id: str
    # Text, exact bytes, or None for a deletion.
    xml: str | bytes | None
    collection: str = "default"
    # The sender's own number, which only an archive keeps.
    version: int | None = None
