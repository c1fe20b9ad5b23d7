"""Compiles the shipped phrases, brands and domains into the tables that a model carries."""

import lzma
import re
import tomllib
from functools import cache

import numpy as np

from siftstream.kernels.keys import key_table
from siftstream.sms.engine import ownership
from siftstream.sms.engine.compiled import Ints
from siftstream.sms.engine.context import Context, blank_vocabulary, no_context
from siftstream.sms.engine.dictionaries import DATA, folded
from siftstream.sms.engine.phrases import phrase_table, sieve_of
from siftstream.sms.engine.signs import Sign
from siftstream.verdicts.indicators import domain_keys

# Built from public lists by `siftstream.sms.starter.public_lists`.
PUBLIC_LISTS = DATA / "public-lists.toml.xz"
# A shorter name turns up by chance inside other names.
_LEAST_BRAND_IN_HOST = 5


@cache
def listed_context() -> Context:
    """With the lists, and nothing learnt yet."""
    public = tomllib.loads(lzma.decompress(PUBLIC_LISTS.read_bytes()).decode())
    phrases = _phrases(public["brands"])
    return no_context()._replace(
        phrases=phrases,
        sieve=sieve_of(phrases),
        owners=_owners(public),
        vocabulary=blank_vocabulary(),
    )


def _own_list(name: str) -> dict[str, str]:
    return tomllib.loads((DATA / name).read_text("utf-8"))


def _phrases(public_brands: str) -> Ints:
    lists = _own_list("phrases.toml")
    brands = [name.strip("_") for name in f"{public_brands} {lists.pop('brand')}".split()]
    joined = (name.replace("_", "") for name in brands if name.isascii())
    lists = {
        "brand": " ".join(name + "_" * (ord(name[0]) < 0x250) for name in brands),
        "brand_in_host": " ".join(name for name in joined if len(name) >= _LEAST_BRAND_IN_HOST),
        **lists,
    }
    return phrase_table(
        {
            re.sub(r"[_'’&/.-]", " ", folded(phrase)): Sign[sign.upper()]
            for sign, phrases in sorted(lists.items(), key=lambda item: "host" not in item[0])
            for phrase in phrases.split()
        }
    )


def _owners(public: dict[str, str]) -> Ints:
    own = _own_list("domains.toml")
    groups = {
        ownership.KNOWN: f"{public['known']} {own['known']}".split(),
        ownership.FREE_HOST: f"{public['free_hosts']} {own['free_hosts']}".split(),
        ownership.ABUSED: f"{public['abused_endings']} {own['abused_endings']}".split(),
        ownership.OFFICIAL: f"{public['official']} {own['official']}".split(),
        ownership.STATELESS: own["stateless_endings"].split(),
        ownership.CHAT: own["chat"].split(),
        ownership.SHORTENER: own["shorteners"].split(),
    }
    names = [name for group in groups.values() for name in group]
    flags = np.repeat(list(groups), [len(group) for group in groups.values()])
    return key_table(domain_keys(names), flags)
