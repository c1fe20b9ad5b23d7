"""What the routes under /v1/sms answer, as /openapi.json describes it."""

from typing import Literal

from pydantic import BaseModel

Label = Literal["ham", "spam"]
SenderList = Literal["allow", "block"]


class SmsClassified(BaseModel, extra="allow"):
    """The message's own fields come back too."""

    text: str
    verdict: Label
    score: float
    model: str
    siftstream_reason: str | None = None


class SmsAccepted(BaseModel):
    """A gateway gets its own kind of acknowledgement instead."""

    accepted: int


class SmsEvidence(BaseModel):
    feature: str
    weight: float


class SmsPart(BaseModel):
    index: int
    total: int


class SmsVerdict(BaseModel):
    topic: str
    partition: int
    offset: int
    time: float
    id: str | None
    sender: str | None
    recipient: str | None
    text: str
    verdict: Label
    score: float | None
    model: str | None
    reason: str | None
    part: SmsPart | None
    masked: bool
    evidence: list[SmsEvidence]


class SmsNetworkNode(BaseModel):
    node: str
    given: list[str]
    weight: float


class SmsExplanation(BaseModel):
    """`score` counts corrections and sender lists in, and `model_score` does not."""

    verdict: Label
    score: float
    reason: str | None
    model_score: float
    learned: float
    log_odds: float
    threshold: float
    model: str
    switches: dict[str, bool]
    emphasis: dict[str, float]
    cleaned: str
    tokens: list[str]
    normalised: list[str]
    concepts: dict[str, list[str]]
    senses: dict[str, str]
    network: list[SmsNetworkNode]
    families: dict[str, float]
    evidence: list[SmsEvidence]


class SmsCorrection(BaseModel):
    id: str
    label: Label
    text: str
    time: float


class SmsCorrections(BaseModel):
    total: int
    corrections: list[SmsCorrection]


class SmsSender(BaseModel):
    sender: str
    list: SenderList
    time: float


class SmsSenders(BaseModel):
    """`total` is the size of the list or lists asked for, and `found` how many match the search."""

    total: int
    found: int
    senders: list[SmsSender]


class SmsModelInUse(BaseModel):
    model: str
    threshold: float
    corrections: int
    senders: int


class SmsRelease(BaseModel):
    model: str
    source: Literal["default", "published"]
    time: float | None
    active: bool
