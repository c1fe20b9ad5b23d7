"""What is known of host names: where the registered part begins, and which hosts are shared."""

import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from publicsuffixlist import PSLFILE

from siftstream.kernels.keys import key_table
from siftstream.kernels.text import Ints
from siftstream.verdicts.indicators.characters import keys_of

SUFFIX, WILDCARD, EXCEPTION, SHORTENER, WORD = (1 << bit for bit in range(5))

_LISTS = tomllib.loads(Path(__file__).with_name("hosts.toml").read_text("utf-8"))
SHORTENERS = frozenset(_LISTS["shorteners"].split())
# "see you.it was fun" is no link, so these endings need a scheme, `www.` or a path.
_WORDS_THAT_END_DOMAINS = """
    ad al am as at be by call day do final free got gr here home hot how id im in is it kg km la
    like love ltd ma me meet ml mr ms my na new next no now one pay play pm read rs select si so
    talk to today total us work you
"""


def domain_keys(domains: Sequence[str]) -> Ints:
    """Names are hashed from their end, so that one pass over a host gives each parent's key."""
    return keys_of([domain[::-1] for domain in domains])


@cache
def host_table() -> Ints:
    lines = Path(PSLFILE).read_text("utf-8").splitlines()
    rules = [line for line in lines if line and not line.startswith("//")]
    endings = {rule.rpartition(".")[2] for rule in rules} | {"example", "test"}
    groups = {
        SUFFIX: [*(r for r in rules if r[0] not in "*!"), *endings, *_LISTS["shared"].split()],
        WILDCARD: [rule[2:] for rule in rules if rule[0] == "*"],
        EXCEPTION: [rule[1:] for rule in rules if rule[0] == "!"],
        SHORTENER: sorted(SHORTENERS),
        WORD: _WORDS_THAT_END_DOMAINS.split(),
    }
    groups[SUFFIX] += [end.encode("idna").decode() for end in endings if not end.isascii()]
    names = [name for group in groups.values() for name in group]
    flags = np.repeat(list(groups), [len(group) for group in groups.values()])
    return key_table(domain_keys(names), flags)
