"""What the campaign routes answer."""

from typing import Literal

from pydantic import BaseModel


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
    link_count: int = 0
    links: list[str]
    number_count: int = 0
    numbers: list[str]
    first_seen: float
    last_seen: float
    gap_seconds: float = 0
    trend: Literal["new", "up", "steady", "down", "quiet"]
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
