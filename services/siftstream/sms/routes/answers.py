"""What the routes under /v1/sms answer, as /openapi.json describes it."""

from typing import Literal

from pydantic import BaseModel

Label = Literal["ham", "spam"]
SenderList = Literal["allow", "block"]
AnyOf = str | list[str] | None


class SmsClassified(BaseModel, extra="allow"):
    """The message's own fields come back too."""

    text: str
    verdict: Label
    score: float
    model: str
    siftstream_reason: str | None = None
    siftstream_policy: str | None = None
    siftstream_shadow: Label | None = None


class SmsAccepted(BaseModel):
    """A gateway gets its own kind of acknowledgement instead."""

    accepted: int


class SmsEvidence(BaseModel):
    feature: str
    weight: float


class SmsPart(BaseModel):
    index: int
    total: int


class SmsMessage(BaseModel):
    """Codes in `text` are masked; so is the end of `recipient`, where `masked` is true."""

    topic: str
    partition: int
    offset: int
    time: float
    id: str | None
    sender: str | None
    recipient: str | None
    customer: str | None
    text: str
    verdict: Label
    score: float | None
    model: str | None
    reason: str | None
    policy: str | None
    shadow: str | None
    part: SmsPart | None
    masked: bool


class SmsStoredLabel(BaseModel):
    """The correction that is stored for a message's own text."""

    id: str
    label: Label


class SmsVerdict(SmsMessage):
    """`evidence` is that of the model in use now, `evidence_model`, which may not be `model`."""

    evidence: list[SmsEvidence]
    evidence_model: str
    correction: SmsStoredLabel | None


class SmsChangedVerdict(SmsMessage):
    becomes: Label


class SmsPreview(BaseModel):
    """Of the newest `messages`, which go back to `since`: how many would change their verdict."""

    messages: int
    since: float | None
    to_spam: int
    to_ham: int
    examples: list[SmsChangedVerdict]


class SmsNetworkNode(BaseModel):
    node: str
    given: list[str]
    weight: float


class SmsExplanation(BaseModel):
    """`score` counts corrections and the policy in, and `model_score` does not."""

    verdict: Label
    score: float
    reason: str | None
    policy: str | None
    shadow: str | None
    model_score: float
    learned: float
    log_odds: float
    threshold: float
    unfamiliar: bool
    model: str
    title: str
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


class SmsSender(BaseModel):
    sender: str
    list: SenderList
    time: float
    id: str
    customer: str | None
    expires: float | None


class SmsSenders(BaseModel):
    """`total` is the size of the list or lists asked for, and `found` how many match the search."""

    total: int
    found: int
    senders: list[SmsSender]


class SmsEntry(BaseModel):
    """It has only its own conditions, each as one value or a list."""

    id: str
    action: SenderList
    sender: AnyOf = None
    sender_prefix: AnyOf = None
    recipient_prefix: AnyOf = None
    country: AnyOf = None
    domain: AnyOf = None
    number: AnyOf = None
    pattern: AnyOf = None
    template: AnyOf = None
    customer: AnyOf = None
    campaign: int | None
    rate: int | None
    expires: float | None
    note: str
    origin: str
    by: str
    time: float
    expired: bool
    hits: int
    last_hit: float | None


class SmsEntries(BaseModel):
    entries: list[SmsEntry]
    replaced: list[SmsEntry]


class SmsEntryPage(BaseModel):
    total: int
    found: int
    entries: list[SmsEntry]


class SmsRemoved(BaseModel):
    removed: int
    entries: list[SmsEntry]


class SmsCustomer(BaseModel):
    """`customer` is null for messages that name none."""

    customer: str | None
    messages: int
    blocked: int
    would_block: int
    threshold: float | None
    shadow: bool
    entries: int


class SmsCustomers(BaseModel):
    """Traffic is counted by whole hours, from `since`. `shadow` is the whole deployment's."""

    total: int
    found: int
    since: float
    shadow: bool
    customers: list[SmsCustomer]


class SmsFound(SmsMessage):
    released: bool
    correction: SmsStoredLabel | None


class SmsMessages(BaseModel):
    """A page may be short, or empty, before the last; on the last, `next` is null."""

    messages: list[SmsFound]
    next: str | None
    since: float


class SmsReleased(BaseModel):
    id: str | None
    parts: int
    already: bool
