"""The senders, links and call-back numbers of a campaign or a ring."""

from collections import Counter
from collections.abc import Mapping, Sequence

import msgspec
import numpy as np

from siftstream.formats import Format
from siftstream.formats.packing import pack, unpacked
from siftstream.verdicts.indicators import NUMBER, contacts_by_text, find, normal_sender
from siftstream.verdicts.masking import masked_all

_FORMAT = Format("culprits", 1)
_NAME_CHARACTERS = 100


class Culprits(msgspec.Struct):
    """Each with its messages where they are known, the commonest first."""

    senders: dict[str, int | None] = {}
    links: dict[str, int | None] = {}
    numbers: dict[str, int | None] = {}


class _Stored(msgspec.Struct):
    groups: dict[int, Culprits]


def culprits_of(texts: Sequence[str], senders: Sequence[str], weights: Sequence[float]) -> Culprits:
    spellings, by_sender = Counter[str](), Counter[str]()
    for spelling, weight in zip(senders, weights, strict=True):
        spellings[spelling] += round(weight)
    for spelling, count in spellings.items():
        by_sender[normal_sender(spelling)] += count
    found, by_link, by_number = find(texts), Counter[str](), Counter[str]()
    spans = found.spans
    # Each is counted once a message, and spelt once.
    rows = np.unique(np.stack([found.keys, found.messages]), axis=1, return_index=True)[1]
    _, firsts, owners = np.unique(found.keys[rows], return_index=True, return_inverse=True)
    counts = np.bincount(owners, np.array(weights)[found.messages[rows]]).round().astype(int)
    # A genuine code that was flagged must not show as a number or in a link.
    spelt = rows[firsts].tolist()
    wholes = masked_all([texts[found.messages[row]] for row in spelt])
    shown = [
        ("call " if found.kinds[row] == NUMBER else "") + whole[slice(*spans[row])]
        for row, whole in zip(spelt, wholes, strict=True)
    ]
    for row, contacts, count in zip(spelt, contacts_by_text(shown), counts.tolist(), strict=True):
        if found.kinds[row] == NUMBER:
            by_number.update(dict.fromkeys(contacts.numbers, count))
        else:
            by_link.update(dict.fromkeys((link.owner for link in contacts.links), count))
    return Culprits(*map(_ranked, (by_sender, by_link, by_number)))


def dump_culprits(groups: Mapping[int, Culprits]) -> bytes:
    return pack(_FORMAT, _Stored(dict(groups)))


def load_culprits(content: bytes) -> dict[int, Culprits]:
    with unpacked(_FORMAT, content, _Stored) as stored:
        return stored.groups


def _ranked(counts: Counter[str]) -> dict[str, int | None]:
    named = ((name[:_NAME_CHARACTERS], count) for name, count in counts.most_common() if name)
    return {name.encode(errors="replace").decode(): count for name, count in named}
