"""What the routes under /v1/docs answer, as /openapi.json describes it."""

from typing import Any

from pydantic import BaseModel


class DocsPlacement(BaseModel):
    """`cluster` is null before the first run, and for a text that fits none. `fit` runs from 0
    to 1, which is as close to the `nearest` cluster as its usual member is."""

    collection: str
    cluster: int | None
    fit: float | None = None
    nearest: int | None = None


class DocsExcerpt(BaseModel):
    """`time` is the document's own, or else its record's."""

    id: str
    text: str
    time: float
    metadata: dict[str, Any]


class DocsDocument(DocsPlacement, DocsExcerpt):
    """`fit` and `nearest` are those that its text would get now."""


class DocsHit(DocsExcerpt):
    cluster: int | None
    score: float


class DocsHits(BaseModel):
    collection: str
    total: int
    documents: list[DocsHit]


class DuplicateGroup(BaseModel):
    """`text` is the start of the first one's. `ids` names up to 1,000."""

    size: int
    text: str
    ids: list[str]


class DuplicateGroups(BaseModel):
    collection: str
    total: int
    groups: list[DuplicateGroup]
