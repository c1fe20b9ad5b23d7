"""An entry as an operator writes it, and what becomes of it before it is stored."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Annotated, Any

import orjson
from pydantic import BaseModel, Field

from siftstream.errors import Refused, UserError
from siftstream.kafka import commands
from siftstream.program.settings import KafkaSettings
from siftstream.sms.live.policy import values
from siftstream.sms.live.policy.entries import CONDITIONS, Action, Entry
from siftstream.sms.live.policy.index import Policy
from siftstream.sms.routes.requests import Future, Name, OneOrMore

# Where the document lane publishes its summaries, and the key of that of campaigns.
_SUMMARIES, _CAMPAIGNS = "docs.clusters", b"campaigns"
_MOST_VALUES = {"pattern": 1000, "template": 1000}

AnyOf = Annotated[list[Name], Field(min_length=1), OneOrMore] | None


class SmsDraft(BaseModel, extra="forbid"):
    """Every condition must hold. Each takes one value or a list, of which one must match."""

    action: Action
    sender: AnyOf = None
    sender_prefix: AnyOf = None
    recipient_prefix: AnyOf = None
    country: AnyOf = Field(default=None, description="The recipient's, as two letters.")
    domain: AnyOf = None
    number: AnyOf = Field(default=None, description="A call-back number in the text.")
    pattern: AnyOf = None
    template: AnyOf = Field(
        default=None, description="A message that stands for all that are like it."
    )
    campaign: int | None = Field(default=None, description="An id from /v1/docs/campaigns.")
    customer: AnyOf = None
    rate: int | None = Field(
        default=None, ge=1, le=10**9, description="Messages a minute that may pass."
    )
    expires: Future | None = None
    note: str = Field(default="", max_length=500)
    origin: str = Field(default="", max_length=200)


async def with_templates(kafka: KafkaSettings, drafts: Sequence[SmsDraft]) -> None:
    """Give each campaign's draft its sample, so that the entry outlives the campaign."""
    wanting = [draft for draft in drafts if draft.campaign is not None and not draft.template]
    samples = await _campaign_samples(kafka) if wanting else {}
    for draft in wanting:
        if draft.campaign not in samples:
            raise UserError(f"there is no campaign {draft.campaign} in /v1/docs/campaigns")
        draft.template = [samples[draft.campaign]]


def entries_of(drafts: Sequence[SmsDraft], region: str | None, by: str) -> list[Entry]:
    """Raises `UserError` if any could never match."""
    domains = iter(values.domains([each for draft in drafts for each in draft.domain or ()]))
    entries = []
    for number, draft in enumerate(drafts, 1):
        try:
            entries.append(_entry(draft, domains, region, by))
        except UserError as error:
            raise UserError(f"entry {number}: {error}" if len(drafts) > 1 else str(error)) from None
    return entries


def require_few_texts(policy: Policy, added: Sequence[Entry]) -> None:
    """Unlike other conditions, each pattern and template costs time for every message."""
    for kind, most in _MOST_VALUES.items():
        if new := {value for entry in added for value in getattr(entry, kind)}:
            new.update(value for entry in policy.entries.values() for value in getattr(entry, kind))
            if len(new) > most:
                raise Refused("too_many", f"there may be {most:,} {kind}s; delete some")


def _entry(
    draft: SmsDraft, domains: Iterator[str | UserError], region: str | None, by: str
) -> Entry:
    conditions: dict[str, Any] = {}
    for kind in CONDITIONS:
        if written := getattr(draft, kind):
            normal = set()
            for value in written:
                one = (
                    next(domains) if kind == "domain" else values.NORMAL_FORMS[kind](value, region)
                )
                if isinstance(one, UserError):
                    raise one
                normal.add(one)
            conditions[kind] = tuple(sorted(normal))
    now = time.time()
    if not conditions:
        raise UserError("an entry needs a condition, such as `sender` or `domain`")
    if draft.expires is not None and draft.expires <= now:
        raise UserError("`expires` is in the past; give a time to come, or a span such as 2h")
    if draft.rate and draft.action == "allow":
        raise UserError("only a block can have a `rate`")
    more = {
        name: getattr(draft, name) for name in ("rate", "expires", "campaign", "note", "origin")
    }
    return Entry(draft.action, now, by=by, **conditions, **more).identified()


async def _campaign_samples(kafka: KafkaSettings) -> dict[int | None, str]:
    summary = None
    # The topic is missing until a worker runs that lane.
    with suppress(UserError):
        async for records in commands.watch(kafka, _SUMMARIES):
            summary = next((r.value for r in reversed(records) if r.key == _CAMPAIGNS), summary)
    campaigns = orjson.loads(summary)["clusters"] if summary else []
    return {campaign["id"]: campaign["sample"] for campaign in campaigns}
