"""What the routes under /v1/docs answer, as /openapi.json describes it."""

from typing import Any

from pydantic import BaseModel


class DocsPlacement(BaseModel):
    """`cluster` is null before the first run, and for spam that fits no campaign."""

    collection: str
    cluster: int | None


class DocsExcerpt(BaseModel):
    """`time` is the document's own, or else its record's."""

    id: str
    text: str
    time: float
    metadata: dict[str, Any]


class DocsDocument(DocsPlacement, DocsExcerpt):
    pass
