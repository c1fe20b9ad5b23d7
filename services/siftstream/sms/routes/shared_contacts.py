"""Finds the links and numbers of a block that genuine senders use too."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from siftstream.sms.live.digests import exact_digests
from siftstream.sms.live.history import are_settled_contacts
from siftstream.sms.live.judge import Judge
from siftstream.sms.live.messages import Messages
from siftstream.sms.live.policy.entries import Entry
from siftstream.sms.live.policy.index import Policy
from siftstream.verdicts.indicators import find
from siftstream.verdicts.sample import Sampled

_NAMED_SENDERS, _CUSTOMERS = 5, 200


class SharedContact(NamedTuple):
    name: str
    settled: bool
    senders: list[str]


def shared_contacts(
    judge: Judge, entries: Sequence[Entry], sample: Sequence[Sampled]
) -> list[SharedContact]:
    """Those that history knows come first. In its first days, only the sample can tell."""
    blocks = [entry for entry in entries if entry.domain or entry.number]
    delivered = [each for each in sample if not each.spam]
    records = [{"text": m.text, "sender": m.sender, "customer": m.customer} for m in delivered]
    policy = Policy(judge.policy.region).changed(blocks)
    users = {
        entry.id: [delivered[place] for place in sorted(places)]
        for entry, places in policy.candidates(Messages.of(records))
    }
    known = _known_to_history(judge, blocks, {"", *(each.customer for each in sample)})
    found = []
    for entry, is_known in zip(blocks, known, strict=True):
        senders = dict.fromkeys(message.sender for message in users.get(entry.id, ()))
        if is_known or senders:
            named = list(filter(None, senders))[:_NAMED_SENDERS]
            found.append(SharedContact((entry.domain or entry.number)[0], is_known, named))
    return sorted(found, key=lambda contact: not contact.settled)


def _known_to_history(judge: Judge, blocks: Sequence[Entry], customers: set[str]) -> list[bool]:
    known, memory = np.zeros(len(blocks), bool), judge.scorer.memory
    found = find([f"http://{b.domain[0]}" if b.domain else f"call {b.number[0]}" for b in blocks])
    if memory is not None:
        digests = exact_digests(sorted(customers)[:_CUSTOMERS])
        known[found.messages[are_settled_contacts(memory, digests, found.keys, time.time())]] = True
    return [bool(each) for each in known]
