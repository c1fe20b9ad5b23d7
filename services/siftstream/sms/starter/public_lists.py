"""`python -m siftstream.sms.starter.public_lists FOLDER`: rebuilds the known domains and brands.

FOLDER has brands.tsv, banks.tsv, popular.tsv and hosts.tsv; docs/model-card.md credits them.
"""

import csv
import lzma
import re
import sys
from pathlib import Path

from publicsuffixlist import PSLFILE

from siftstream.sms.engine.dictionaries import starter_lexicon
from siftstream.sms.engine.lists import PUBLIC_LISTS

_IMPERSONATED = {"banking", "cryptocurrencies", "government", "payments", "postal"}
# The source calls these abused, but they are where whole countries' firms live.
_NATIONAL = """
    ac.th am ar cl co.cl co.id co.za com.ge com.py es il ir kz ly ne.jp pe ro ru ua
"""
_OFFICIAL = re.compile(r"(gov|gob|gouv|go|govt|gub|gv|mil|edu|ac|police)\.[a-z]{2}")
# A shorter brand is often a word in some language.
_BRAND = re.compile(r"[a-z][a-z ]{4,16}[a-z]")


def build(folder: Path) -> dict[str, set[str]]:
    def rows(name: str) -> list[dict[str, str]]:
        with (folder / name).open(encoding="utf-8", newline="") as stream:
            return list(csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE))

    def hosts(*kinds: str) -> set[str]:
        return {row["value"] for row in rows("hosts.tsv") if row["kind"] in kinds}

    brands = rows("brands.tsv")
    known = {row["domain"] for row in [*brands, *rows("banks.tsv"), *rows("popular.tsv")]}
    names = {
        row["brand"].lower() for row in brands if _IMPERSONATED & {*row["categories"].split(",")}
    }
    names -= set(starter_lexicon().forms)
    return {
        "known": known | hosts("high_trust_sender_root_domains"),
        "free_hosts": hosts("free_file_hosts", "free_subdomain_hosts"),
        "abused_endings": hosts("suspicious_tlds") - set(_NATIONAL.split()),
        "official": set(filter(_OFFICIAL.fullmatch, Path(PSLFILE).read_text("utf-8").split("\n"))),
        "brands": {name.replace(" ", "_") for name in names if _BRAND.fullmatch(name)},
    }


if __name__ == "__main__":
    lists = build(Path(sys.argv[1]))
    lines = (f'{name} = "{" ".join(sorted(entries))}"\n' for name, entries in lists.items())
    PUBLIC_LISTS.write_bytes(lzma.compress("".join(lines).encode()))
