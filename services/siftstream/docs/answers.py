"""What the routes under /v1/docs answer, as /openapi.json describes it."""

from typing import Any, Literal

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


class CampaignSender(BaseModel):
    sender: str
    messages: int


class Campaign(BaseModel):
    id: int
    size: int
    words: list[str]
    sample: str
    sender_count: int
    senders: list[CampaignSender]
    links: list[str]
    numbers: list[str]
    first_seen: float
    last_seen: float
    recent: int
    earlier: int
    growth: float | None
    timeline: list[int]


class Campaigns(BaseModel):
    """Until the first run, only `collection`, `kind` and `clusters` are given."""

    collection: str
    kind: Literal["campaigns"]
    clusters: list[Campaign]
    run: int = 0
    time: float = 0
    items: int = 0
    messages: int = 0
    unmatched: int = 0
    campaigns: int = 0
    sampled: bool = False
    since: float = 0
    period_seconds: float = 0
