"""Reads back what the scorer did with one message."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from siftstream.sms.engine import links, meta
from siftstream.sms.engine.alphabet import spell
from siftstream.sms.engine.families import FIRST_SLOTS, Family, family_of
from siftstream.sms.engine.meaning import CONCEPT, ROOT, TOKEN
from siftstream.sms.engine.network import NO_PARENT, NODES
from siftstream.sms.engine.scoring import SCALE_BITS, STATE, Scan
from siftstream.sms.engine.signs import Route, Sign
from siftstream.sms.engine.storage import Parts
from siftstream.sms.engine.tokens import END, START

_MAX_EVIDENCE = 15
_MAX_WORDS_SHOWN = 1000
_MEASURES = list(meta.STEPS.items())
_CONTACTS = {links.LINK: "a link", links.EMAIL: "an e-mail address", meta.NUMBER: "a long number"}
_NO_CONTACT = "no link or phone number"
_REST = "all other small evidence"
# The evidence that says nothing about this message in particular.
BACKGROUND = (_REST, Sign.START.description)


def explain(found: Scan, parts: Parts, unit: float) -> dict[str, Any]:
    """`unit` is what one step of weight adds to this message's log-odds."""
    reading = _Reading(found, parts, unit)
    terms = list(zip(reading.term_words, reading.terms[:_MAX_WORDS_SHOWN].tolist(), strict=False))
    names, concepts = parts.lexicon.concept_names, parts.lexicon.concepts
    return {
        "cleaned": reading.text.strip(),
        "tokens": reading.token_words[:_MAX_WORDS_SHOWN],
        "normalised": [word for word, _ in terms],
        "concepts": {
            word: list(dict.fromkeys(names[n] for n in concepts[term[ROOT]] if n))
            for word, term in terms
            if term[CONCEPT]
        },
        "senses": {word: names[term[CONCEPT]] for word, term in terms if term[CONCEPT]},
        "network": reading.network(),
        "families": reading.families(),
        "evidence": reading.evidence(),
    }


class _Reading:
    def __init__(self, found: Scan, parts: Parts, unit: float) -> None:
        work, self.parts = found.work, parts
        length, tokens, terms = work.sizes
        self.text = spell(work.text[:length])
        self.tokens, self.terms = work.tokens[:tokens], work.terms[:terms]
        self.token_words = [self.text[a:b] for a, b in self.tokens[:, [START, END]].tolist()]
        self.term_words = [
            parts.lexicon.roots[root] or self.token_words[token]
            for token, root in self.terms[:, [TOKEN, ROOT]].tolist()
        ]
        self.state = int(found.sums[0, STATE])
        self.route, self.pushes = int(found.findings.routes[0]), _pushes(found, parts)
        self.spans, self.slots = work.spans, work.found[: work.spans.max()]
        # A feature that occurs three times counts once, so each occurrence gets a third.
        repeats = np.bincount(self.slots)[self.slots]
        self.weights = (
            (parts.weights[self.slots] >> SCALE_BITS) * (self.slots != 0) * unit / repeats
        )
        nodes = work.entries
        self.node_weights = (parts.weights[nodes] >> SCALE_BITS) * unit

    def families(self) -> dict[str, float]:
        sums = np.bincount(family_of(self.slots), self.weights, len(Family))
        sums[Family.NETWORK] = self.node_weights.sum()
        return {family.name.lower(): float(sums[family]) for family in Family}

    def evidence(self) -> list[dict[str, Any]]:
        """All that a word brings (its characters, root, concepts, pairs) is listed under it."""
        words = self.text.split(" ")
        word_at = np.cumsum(np.array([self.text]).view(np.int32) == ord(" "))
        by_word, sums = np.zeros(len(words)), defaultdict[str, float](float)
        for family in Family:
            weights = self.weights[slice(*self.spans[family])]
            if family < Family.LINKS:
                np.add.at(by_word, word_at[self._places(family, len(weights))], weights)
            else:
                for place, weight in enumerate(weights.tolist()):
                    sums[self._name(family, place)] += weight
        for word, weight in zip(words, by_word.tolist(), strict=True):
            sums[f'"{word}"' if word else _REST] += weight
        sums["how its commonest features combine"] = float(self.node_weights.sum())
        sums |= {sign.description: push for sign, push in self.pushes.items()}
        start = self.parts.bias + sums.pop(Sign.START.description)
        # The finder of links knows more forms than the features do, and has the last word.
        rest = sums.pop(_REST, 0.0) + (sums.pop(_NO_CONTACT, 0.0) if self.has_contact() else 0)
        ranked = sorted(sums.items(), key=lambda item: -abs(item[1]))
        rest += sum(weight for _, weight in ranked[_MAX_EVIDENCE:])
        shown = [*ranked[:_MAX_EVIDENCE], (_REST, rest), (Sign.START.description, start)]
        return [{"feature": name, "weight": weight} for name, weight in shown if weight]

    def has_contact(self) -> bool:
        return self.route != Route.NONE or Sign.HELP_LINE in self.pushes

    def network(self) -> list[dict[str, Any]]:
        """The nodes that this message has, each with those of its parents that it has too."""
        features, parents = self.parts.network
        names = {}
        for node in (node for node in range(NODES) if self.state >> node & 1):
            place, family = np.argmax(self.slots == features[node]), family_of(features[node])
            names[node] = self._name(Family(int(family)), int(place - self.spans[family, 0]))
        return [
            {
                "node": name,
                "given": [
                    names[p] for p in parents[node].tolist() if p != NO_PARENT and p in names
                ],
                "weight": float(self.node_weights[node]),
            }
            for node, name in names.items()
        ]

    def _places(self, family: Family, count: int) -> Any:
        """The character at which each of a family's features stands."""
        if family < Family.WORDS:
            return np.arange(count) + family
        if family < Family.ROOTS:
            return self.tokens[:, START]
        places = self.tokens[self.terms[:, TOKEN], START]
        senses = np.count_nonzero(self.parts.lexicon.concepts[self.terms[:, ROOT]], axis=1)
        return np.repeat(places, senses) if family == Family.CONCEPTS else places

    def _name(self, family: Family, place: int) -> str:
        namers: dict[Family, Callable[[], str]] = {
            Family.LINKS: lambda: "how its web or e-mail address is written",
            Family.META: lambda: _measure(int(self.slots[self.spans[family, 0] + place])),
            Family.ROOTS: lambda: f'"{self.term_words[place]}"',
            Family.SHAPES: lambda: f'shaped like "{self._chunk(place)}"',
        }
        return namers.get(family, family.name.lower)()

    def _chunk(self, token: int) -> str:
        end = self.tokens[token, END]
        return self.text[self.text.rfind(" ", 0, end) + 1 : end]


def _pushes(found: Scan, parts: Parts) -> dict[Sign, float]:
    signs, route, unfamiliar = (column[0] for column in found.findings)
    pushes = parts.context.pushes[route].tolist()
    present = {sign: pushes[sign] for sign in Sign if signs >> sign.value & 1}
    return present | {Sign.UNFAMILIAR: pushes[Sign.UNFAMILIAR] * float(unfamiliar)}


def _measure(slot: int) -> str:
    measure, found = divmod(slot - int(FIRST_SLOTS[Family.META]), meta.RANGES)
    name, steps = _MEASURES[measure]
    least = (0, *steps)[found]
    if name == meta.CONTACTS:
        kinds = [kind for bit, kind in _CONTACTS.items() if least & bit]
        return "has " + " and ".join(kinds) if kinds else _NO_CONTACT
    if found == len(steps):
        return name.format(f"{least} or more")
    return name.format(f"{least}" + f" to {steps[found] - 1}" * (steps[found] - 1 > least))
