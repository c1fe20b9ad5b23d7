"""What the routes under /v1/rules answer, as /openapi.json describes it."""

from pydantic import BaseModel


class FiredRule(BaseModel):
    decision: str | float | bool
    rule: int
    support: int
    confidence: float
    premise: str
    text: str


class MinedRule(FiredRule, extra="allow"):
    """Its `conditions` are as in a rules file."""


class WhySpam(BaseModel, extra="allow"):
    """After the first run it has the other fields of a summary too."""

    collection: str
    rules: list[MinedRule]
