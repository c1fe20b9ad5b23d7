"""Spam campaigns: messages from one template, with their size, growth, senders and a sample."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from siftstream.docs.engine.arrays import Array
from siftstream.docs.engine.corpus import Corpus
from siftstream.docs.engine.description import telling_words
from siftstream.docs.engine.model import encoded
from siftstream.docs.engine.templates import READ_CHARACTERS, Templates, find_templates
from siftstream.records.frames import Library, to_frame
from siftstream.verdicts.culprits import Culprits, culprits_of
from siftstream.verdicts.masking import masked_all

_LISTED = 100
_NAMED = 5
_READ_FOR_WORDS = 500
_TIMELINE_STEPS = 24
_TIMED_MESSAGES = 50
_SHORTEST_PERIOD_SECONDS, _LONGEST_PERIOD_SECONDS = 60, 3600


class Spam(NamedTuple):
    text: str
    sender: str | None = None
    # In seconds.
    time: float = 0
    # How many messages this one stands for in a sample.
    weight: float = 1


@dataclass(frozen=True)
class Campaigns:
    # Each message's campaign, or None if no other message is like it.
    labels: list[int | None]
    templates: Templates
    summary: dict[str, Any]
    # Those of each campaign in the summary.
    culprits: dict[int, Culprits]

    def __repr__(self) -> str:
        return f"<{len(self.templates.ids):,} campaigns among {len(self.labels):,} messages>"

    def to_frame(self, library: Library | None = None) -> Any:
        """A row for each message, in their order, with its `campaign`."""
        return to_frame({"campaign": self.labels}, library)


def find_campaigns(
    messages: Sequence[Spam],
    now: float = 0,
    choose_ids: Callable[[list[int], list[int]], dict[int, int]] | None = None,
) -> Campaigns:
    """`choose_ids` maps labels to ids, given the places and labels of the campaigns' members.
    Without it the ids count from 0, largest campaign first.

    >>> texts = ["Ana, claim $50 at a.example", "Lunch?", "Bo, claim $1,200 at b.example/x"]
    >>> find_campaigns([Spam(text) for text in texts]).labels
    [0, None, 0]
    """
    labels, fits, templates = find_templates([message.text for message in messages])
    weights = np.array([message.weight for message in messages], float)
    times = np.array([message.time for message in messages], float)
    held, sizes = np.bincount(labels), np.bincount(labels, weights)
    ranked = [label for label in np.argsort(-sizes, kind="stable").tolist() if held[label] > 1]
    members = np.flatnonzero(held[labels] > 1)
    ids = {label: rank for rank, label in enumerate(ranked)}
    if choose_ids:
        ids = choose_ids(members.tolist(), labels[members].tolist())
    clock = _Clock(times.min(initial=now), max(now, times.max(initial=now)))
    by_label = defaultdict(list)
    for place in np.lexsort((-times, -fits.round(4))).tolist():
        by_label[labels[place]].append(place)
    listed = [by_label[label] for label in ranked[:_LISTED]]
    culprits = {
        ids[label]: _culprits([messages[place] for place in places])
        for label, places in zip(ranked, listed, strict=False)
    }
    campaigns = [
        {"id": ids[label], "size": round(sizes[label]), "words": words}
        | _describe(messages[places[0]], culprits[ids[label]])
        | clock.history(times[places], weights[places])
        for label, places, words in zip(ranked, listed, _words(messages, listed), strict=False)
    ]
    summary = {
        "kind": "campaigns",
        "messages": round(weights.sum()),
        "sampled": bool((weights != 1).any()),
        "unmatched": round(weights.sum() - weights[members].sum()),
        "campaigns": len(ranked),
        "since": float(clock.start),
        "period_seconds": float(clock.period),
        "clusters": campaigns,
    }
    return Campaigns(
        [ids.get(label) for label in labels.tolist()], templates.only(ids), summary, culprits
    )


@dataclass(frozen=True)
class _Clock:
    start: float
    end: float

    @property
    def period(self) -> float:
        half = (self.end - self.start) / 2
        return min(_LONGEST_PERIOD_SECONDS, max(_SHORTEST_PERIOD_SECONDS, half))

    def history(self, times: Array, weights: Array) -> dict[str, Any]:
        ages = self.end - times
        recent = round(weights[ages <= self.period].sum())
        earlier = round(weights[ages <= 2 * self.period].sum()) - recent
        span = self.start, max(self.end, self.start + 1)
        timeline = np.histogram(times, _TIMELINE_STEPS, span, weights=weights)[0]
        return {
            "first_seen": float(times.min()),
            "last_seen": float(times.max()),
            "gap_seconds": float(np.diff(np.sort(times)[-_TIMED_MESSAGES:]).mean()),
            "recent": recent,
            "earlier": earlier,
            "growth": round(recent / earlier - 1, 3) if earlier else None,
            "timeline": timeline.round().astype(int).tolist(),
        }


def _words(messages: Sequence[Spam], groups: list[list[int]]) -> list[list[str]]:
    shown = [_shown([messages[place] for place in group]) for group in groups]
    texts = [encoded(text) for its_texts in shown for text in its_texts]
    labels = np.repeat(np.arange(len(groups)), list(map(len, shown)))
    return telling_words(Corpus.of(texts), labels, len(groups)) if groups else []


def _culprits(messages: list[Spam]) -> Culprits:
    return culprits_of(
        [message.text[:READ_CHARACTERS] for message in messages],
        [message.sender or "" for message in messages],
        [message.weight for message in messages],
    )


def _describe(typical: Spam, culprits: Culprits) -> dict[str, Any]:
    senders = list(culprits.senders.items())[:_NAMED]
    return {
        "sample": _shown([typical])[0],
        "sender_count": len(culprits.senders),
        "senders": [{"sender": name, "messages": count} for name, count in senders],
        "link_count": len(culprits.links),
        "links": list(culprits.links)[:_NAMED],
        "number_count": len(culprits.numbers),
        "numbers": list(culprits.numbers)[:_NAMED],
    }


def _shown(messages: list[Spam]) -> list[str]:
    """A genuine code that was flagged must not become a sample or a word."""
    spread = messages[:: len(messages) // _READ_FOR_WORDS + 1]
    return masked_all([message.text[:READ_CHARACTERS] for message in spread])
