"""What a change of policy, corrections or model would do to recent traffic."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from siftstream.runtime.runtime import Runtime
from siftstream.runtime.scanning import Hit, Search, newest
from siftstream.sms.engine.compiled import Flags
from siftstream.sms.live.judge import Judge
from siftstream.sms.live.messages import Messages
from siftstream.sms.live.parts import part_of
from siftstream.sms.live.policy.rates import Rates
from siftstream.sms.records import REASON, RELEASED
from siftstream.sms.routes.history import VERDICT_TOPICS, Verdict, verdicts_of
from siftstream.sms.routes.quoting import SHOWN_CHARACTERS, quoted
from siftstream.verdicts.masking import masked_all

_MESSAGES = 20_000
_EXAMPLES = 10


async def preview(runtime: Runtime, before: Judge, after: Judge) -> dict[str, Any]:
    """An `SmsPreview` of the newest messages, judged by both. Shadow mode plays no part."""
    page = await newest(runtime, Search(list(VERDICT_TOPICS.values())), _MESSAGES)
    return await asyncio.to_thread(_compare, page.hits, before, after)


def _compare(hits: Sequence[Hit], before: Judge, after: Judge) -> dict[str, Any]:
    verdicts = [v for v in verdicts_of(hits) if v.fields.get(REASON) != RELEASED][::-1]
    records, times = [v.fields for v in verdicts], [v.time for v in verdicts]
    messages = Messages.of(records, times, [verdict.whole_text for verdict in verdicts])
    shown = None
    if any(entry.pattern or entry.template for entry in after.policy.entries.values()):
        # Else a row of patterns could spell out a code.
        texts = [text[:SHOWN_CHARACTERS] for text in messages.texts]
        fragments = [bool(part_of(fields)) for fields in records]
        shown = replace(messages, texts=masked_all(texts, fragments))
    was, would_be = (
        replace(judge, rates=Rates()).judge(messages, for_policy=shown) for judge in (before, after)
    )
    blocked, delivered = would_be.spam & ~was.spam, was.spam & ~would_be.spam
    return {
        "messages": len(verdicts),
        "since": min(times, default=None),
        "to_spam": int(blocked.sum()),
        "to_ham": int(delivered.sum()),
        "examples": [
            row | {"becomes": label}
            for label, changed in (("spam", blocked), ("ham", delivered))
            for row in quoted(_spread(verdicts, changed))
        ],
    }


def _spread(verdicts: Sequence[Verdict], chosen: Flags) -> list[Verdict]:
    places = np.flatnonzero(chosen)[::-1]
    return [verdicts[place] for place in places[:: -(-len(places) // _EXAMPLES) or 1]]
