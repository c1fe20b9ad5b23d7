"""All entries, arranged so that a batch costs the same however many there are."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np

from siftstream.sms.live.messages import Messages
from siftstream.sms.live.policy.entries import Entry, Values
from siftstream.sms.live.policy.matchers import MATCHERS, Domains, Matcher
from siftstream.sms.live.policy.rates import Rates
from siftstream.verdicts.indicators import NUMBER


class Policy:
    """It never changes; `changed` gives another, and builds only what differs."""

    def __init__(self, region: str | None = None) -> None:
        self.region = region
        # By id, the oldest first.
        self.entries: dict[str, Entry] = {}
        self._by_value: dict[str, dict[str, tuple[Entry, ...]]] = {}
        self._matchers: dict[str, Matcher] = {}

    def changed(self, added: Iterable[Entry] = (), removed: Iterable[str] = ()) -> "Policy":
        new, latest = copy.copy(self), {entry.id: entry for entry in added}
        new.entries, new._by_value = self.entries.copy(), self._by_value.copy()
        new._matchers = self._matchers.copy()
        gone = [new.entries.pop(each) for each in {*removed, *latest} if each in new.entries]
        new.entries |= latest
        touched: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
        for entry in [*gone, *latest.values()]:
            kind, values = next(iter(entry.conditions.items()))
            for value in values:
                touched[kind][value].append(entry)
        for kind, by_value in touched.items():
            new._index(kind, by_value)
        return new

    def decide(
        self, messages: Messages, rates: Rates, counting: bool
    ) -> Iterator[tuple[Entry, list[int]]]:
        """Each entry that decides, with the places of its messages."""
        decided: set[int] = set()
        for entry, candidates in self.candidates(messages):
            places = sorted(candidates - decided)
            if entry.expires is not None:
                places = [place for place in places if messages.times[place] < entry.expires]
            places = self._meeting_the_rest(entry, messages, places)
            if entry.rate is not None and places:
                seconds = messages.times[places].astype(np.int64).tolist()
                beyond = rates.beyond(entry.id, entry.rate, seconds, counting)
                places = [
                    place for place, is_beyond in zip(places, beyond, strict=True) if is_beyond
                ]
            if places:
                decided.update(places)
                yield entry, places

    def candidates(self, messages: Messages) -> list[tuple[Entry, set[int]]]:
        """In order of precedence, the entries whose first condition some messages meet."""
        places: dict[str, set[int]] = defaultdict(set)
        for kind, matcher in self._matchers.items():
            by_value: dict[str, list[int]] = defaultdict(list)
            for place, value in matcher(messages):
                by_value[value].append(place)
            for value, its_places in by_value.items():
                for entry in self._by_value[kind][value]:
                    places[entry.id].update(its_places)
        entries = sorted(map(self.entries.__getitem__, places), key=Entry.precedence)
        return [(entry, places[entry.id]) for entry in entries]

    def _index(self, kind: str, touched: dict[str, list[Entry]]) -> None:
        by_value = self._by_value[kind] = self._by_value.get(kind, {}).copy()
        for value, entries in touched.items():
            current = {e.id: e for e in (*by_value.pop(value, ()), *entries) if self._has(e)}
            if current:
                by_value[value] = tuple(current.values())
        self._matchers.pop(kind, None)
        if by_value:
            self._matchers[kind] = MATCHERS[kind](by_value, self.region)

    def _has(self, entry: Entry) -> bool:
        return self.entries.get(entry.id) is entry

    def _meeting_the_rest(self, entry: Entry, messages: Messages, places: list[int]) -> list[int]:
        for kind, values in reversed(list(entry.conditions.items())[1:]):
            if places:
                matches = _own_matcher(kind, values, self.region)(messages.take(places))
                places = [places[n] for n in sorted({n for n, _ in matches})]
        if entry.action == "allow" and (entry.domain or entry.number) and places:
            # Anyone can put a trusted link or number beside a link of their own.
            strays = _with_other_links(entry.domain, messages.take(places))
            places = [place for n, place in enumerate(places) if n not in strays]
        return places


@lru_cache(maxsize=4096)
def _own_matcher(kind: str, values: Values, region: str | None) -> Matcher:
    return MATCHERS[kind](values, region)


def _with_other_links(domains: Values, messages: Messages) -> set[int]:
    others = messages.found.kinds != NUMBER
    if domains and isinstance(own := _own_matcher("domain", domains, None), Domains):
        others[own.covered(messages)[0]] = False
    return set(messages.found.messages[others].tolist())
