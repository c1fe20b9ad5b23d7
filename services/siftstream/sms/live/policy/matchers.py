"""For each kind of condition, a look-up that gives each message's place with the value it has."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from siftstream.kernels.text import Ints
from siftstream.sms.live.messages import Messages
from siftstream.sms.live.policy.numbers import country_of, dialled, plan_of
from siftstream.sms.live.policy.patterns import Matches, Patterns
from siftstream.sms.live.policy.templates import Templates
from siftstream.sms.live.senders import TAIL, are_one, sender_key, tail_of
from siftstream.verdicts.indicators import NUMBER, domain_keys, find

Matcher = Callable[[Messages], Matches]

# Every way of writing a call-back number has the first count of digits; the rest must not differ.
_SURE_DIGITS, _COMPARED_DIGITS = 8, 10


class Senders:
    def __init__(self, senders: Collection[str], region: str | None) -> None:
        self._region = region
        self._by_tail: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for sender in senders:
            key = (
                sender if sender[:1] == "+" and sender[1:].isdigit() else sender_key(sender, region)
            )
            self._by_tail[tail_of(key)].append((key, sender))

    def __call__(self, messages: Messages) -> Matches:
        tails, region = self._by_tail, self._region
        for place, sender in enumerate(messages.senders):
            tail = sender[-TAIL:]
            # Most senders are numbers seen once, which would only churn the cache.
            if tail.isdigit() and tail not in tails and tail.isascii() and sender[0] <= "9":
                continue
            own = sender_key(sender, region)
            for key, listed in tails.get(tail_of(own), ()):
                if are_one(key, own, region):
                    yield place, listed


class Prefixes:
    def __init__(self, column: str, prefixes: Collection[str], region: str | None) -> None:
        self._column, self._region = column, region
        self._by_start: dict[str, list[str]] = defaultdict(list)
        for prefix in prefixes:
            self._by_start[prefix].append(prefix)
            if prefix.isdigit() and prefix[0] != "0":
                self._by_start["+" + prefix].append(prefix)
        self._lengths = set(map(len, self._by_start))

    def __call__(self, messages: Messages) -> Matches:
        names, starts = _dialled(getattr(messages, self._column), self._region), self._by_start
        for length in self._lengths:
            for place in [n for n, name in enumerate(names) if name[:length] in starts]:
                yield from ((place, prefix) for prefix in starts[names[place][:length]])


class Countries:
    def __init__(self, countries: Collection[str], region: str | None) -> None:
        self._countries, self._region = set(countries), region
        self._codes = Prefixes("recipients", {plan_of(each)[0] for each in countries}, region)

    def __call__(self, messages: Messages) -> Matches:
        for place, code in self._codes(messages):
            country = country_of(dialled(messages.recipients[place], self._region), code)
            if country in self._countries:
                yield place, country


class Domains:
    """A value is a domain, which covers its subdomains, or a shortener's link."""

    def __init__(self, values: Collection[str], region: str | None) -> None:
        hosts, links = [v for v in values if "/" not in v], [v for v in values if "/" in v]
        foreign = [host for host in hosts if not host.isascii() or "xn--" in host]
        self._values = [*hosts, *foreign, *links]
        spellings = domain_keys([*hosts, *map(_other_spelling, foreign)])
        keys = np.concatenate([spellings, find([f"http://{link}" for link in links]).keys])
        self._order = np.argsort(keys)
        self._keys = keys[self._order]

    def __call__(self, messages: Messages) -> Matches:
        rows, values = self.covered(messages)
        return zip(messages.found.messages[rows].tolist(), values, strict=True)

    def covered(self, messages: Messages) -> tuple[Ints, list[str]]:
        """Rows of `messages.found`, each with a value that covers it."""
        found = messages.found
        keys = np.column_stack([found.domains, found.keys * (found.kinds != NUMBER)])
        rows, columns = np.nonzero(keys)
        wanted = keys[rows, columns]
        places = self._keys.searchsorted(wanted).clip(max=len(self._keys) - 1)
        hit = self._keys[places] == wanted
        return rows[hit], [self._values[n] for n in self._order[places[hit]].tolist()]


class Numbers:
    def __init__(self, numbers: Collection[str], region: str | None) -> None:
        self._by_tail: dict[int, list[str]] = defaultdict(list)
        for number in numbers:
            self._by_tail[int(number[-_SURE_DIGITS:])].append(number)

    def __call__(self, messages: Messages) -> Matches:
        found = messages.found
        chosen = found.kinds == NUMBER
        for place, digits in zip(
            found.messages[chosen].tolist(), found.digits[chosen].tolist(), strict=True
        ):
            for number in self._by_tail.get(digits % 10**_SURE_DIGITS, ()):
                one, other = (str(each)[-_COMPARED_DIGITS:] for each in (digits, int(number)))
                if one.endswith(other) or other.endswith(one):
                    yield place, number


class Customers:
    def __init__(self, customers: Collection[str], region: str | None) -> None:
        self._customers = set(customers)

    def __call__(self, messages: Messages) -> Matches:
        return (each for each in enumerate(messages.customers) if each[1] in self._customers)


MATCHERS: dict[str, Callable[[Collection[str], str | None], Matcher]] = {
    "sender": Senders,
    "domain": Domains,
    "number": Numbers,
    "template": Templates,
    "pattern": Patterns,
    "sender_prefix": partial(Prefixes, "senders"),
    "recipient_prefix": partial(Prefixes, "recipients"),
    "country": Countries,
    "customer": Customers,
}


def _dialled(names: Sequence[str], region: str | None) -> list[str]:
    return [
        name if name[:1] == "+" and name[1:].isdigit() and name.isascii() else dialled(name, region)
        for name in names
    ]


def _other_spelling(host: str) -> str:
    with suppress(UnicodeError):
        return host.encode().decode("idna") if host.isascii() else host.encode("idna").decode()
    return host
