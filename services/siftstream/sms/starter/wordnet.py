"""`python -m siftstream.sms.starter.wordnet FOLDER`: WordNet 3.0's files to the shipped table.

A line of the table has a root, its inflected forms, and its commonest senses. A sense is a concept
followed by the roots that hint at that sense.
"""

import lzma
import math
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from siftstream.sms.engine.dictionaries import WORDNET_TABLE
from siftstream.sms.engine.lexicon import CLUES, SENSES

_PARTS = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
_PART_OF_SENSE_KEY = dict(zip("12345", "nvara", strict=True))
_LEAST_GLOSSES = 2
_SENSES_IN_A_CONCEPT = 25
# WordNet lacks these or knows them as something else: "in" as an inch, "us" as a country.
_FUNCTION_WORDS = """
    a about after again all also am an and any are as at be because been before being between both
    but by can could did do does doing done each else for from had has have having he her here hers
    him his how i if in into is it its just may me might mine more most much must my myself no nor
    not of off oh ok on once one only onto or other our ours out over per shall she should since so
    some someone something such than that the their them then there these they this those though
    through to too under until up upon us very via was we were what when where whether which while
    who whom whose why will with within without would yes yet you your yours yourself
"""

Key = tuple[str, str]


@dataclass(frozen=True)
class Synset:
    words: list[str]
    broader: Key | None
    gloss: list[str]


def _lines(path: Path) -> Iterator[str]:
    return (line for line in path.read_text().splitlines() if not line.startswith(" "))


def _synsets(folder: Path) -> dict[Key, Synset]:
    synsets = {}
    for part, name in _PARTS.items():
        for line in _lines(folder / f"data.{name}"):
            head, gloss = line.split("|", 1)
            cells = head.split()
            words = [word.partition("(")[0] for word in cells[4 : 4 + 2 * int(cells[3], 16) : 2]]
            # A satellite adjective has no hypernym; it points to the head of its cluster.
            broader = re.search(r" & (\d{8})" if cells[2] == "s" else r" @i? (\d{8})", head)
            synsets[part, cells[0]] = Synset(
                words, (part, broader[1]) if broader else None, re.findall("[a-z]+", gloss.lower())
            )
    return synsets


def _senses(folder: Path) -> dict[str, list[Key]]:
    """Each word's synsets over all parts of speech, the one most often met in tagged text first."""
    tagged = {}
    for key, place, count in map(str.split, _lines(folder / "cntlist.rev")):
        word, rest = key.split("%")
        tagged[word, _PART_OF_SENSE_KEY[rest[0]], int(place)] = int(count)
    ranked = defaultdict(list)
    for part, name in _PARTS.items():
        for cells in map(str.split, _lines(folder / f"index.{name}")):
            for number, offset in enumerate(cells[-int(cells[2]) :], 1):
                rank = -(tagged.get((cells[0], part, number), 0) + 1) / number
                ranked[cells[0]].append((rank, (part, offset)))
    return {word: [key for _, key in sorted(found)] for word, found in ranked.items()}


def _regular_forms(word: str, part: str) -> list[str]:
    stem = re.sub(r"(?<=[^aeiou])y$", "i", word)
    plural = stem + "es" if stem != word or re.search("([sxz]|[cs]h)$", word) else word + "s"
    if part == "v":
        return [plural, stem.removesuffix("e") + "ed", re.sub("(?<=[^e])e$", "", word) + "ing"]
    return [plural] if part == "n" else []


def _roots(folder: Path, senses: dict[str, list[Key]], uses: Counter[str]) -> dict[str, str]:
    """The root of each form, for the words common enough to occur in WordNet's own glosses."""
    forms = defaultdict(set)
    for word, keys in senses.items():
        if (word.isalpha() and len(word) > 2) or word == "go":
            forms[word] = {word}.union(*(_regular_forms(word, part) for part, _ in keys))
    for name in _PARTS.values():
        for form, word, *_ in map(str.split, _lines(folder / f"{name}.exc")):
            if word in forms and form.isalpha():
                forms[word].add(form)
    # Of two readings ("won": a currency, or "win"), the one with more senses is written last.
    roots = {
        form: word
        for word in sorted(forms, key=lambda word: (len(senses[word]), word))
        if sum(uses[form] for form in forms[word]) >= _LEAST_GLOSSES
        for form in sorted(forms[word])
    }
    roots |= {word: word for word in _FUNCTION_WORDS.split()}
    return {form: root for form, root in roots.items() if roots[root] == root}


def _lineage(key: Key | None, synsets: dict[Key, Synset]) -> list[Key]:
    lineage: list[Key] = []
    while key and key not in lineage:
        lineage.append(key)
        key = synsets[key].broader
    return lineage


def table(folder: Path) -> Iterator[str]:
    synsets, senses = _synsets(folder), _senses(folder)
    uses = Counter(word for synset in synsets.values() for word in set(synset.gloss))
    roots = _roots(folder, senses, uses)
    forms = defaultdict(list)
    for form, root in sorted(roots.items()):
        forms[root].append(form)
    content = set(forms) - set(_FUNCTION_WORDS.split())
    kept = {root: senses[root][:SENSES] for root in content}
    below = Counter(up for keys in kept.values() for key in keys for up in _lineage(key, synsets))
    narrower = defaultdict(list)
    for synset in synsets.values():
        narrower[synset.broader].append(synset)
    spread = Counter(roots.get(word) for word in uses.elements())

    def concept(key: Key) -> str:
        lineage = _lineage(key, synsets)
        key = next((up for up in lineage if below[up] >= _SENSES_IN_A_CONCEPT), lineage[-1])
        word = synsets[key].words[0].lower()
        number = sorted(other for other in senses[word] if other[0] == key[0]).index(key) + 1
        return f"{word}.{key[0]}.{number}"

    def hints(key: Key) -> Counter[str]:
        own = synsets[key]
        near = [synsets[up] for up in _lineage(key, synsets)[1:2]] + narrower[key]
        texts = [
            re.findall("[a-z]+", " ".join(s.words).lower()) + s.gloss for s in [own] * 3 + near
        ]
        return Counter(roots[w] for text in texts for w in text if roots.get(w) in content)

    def clues(root: str, key: Key) -> list[str]:
        # A clue must be frequent around this sense, rare elsewhere, and common enough to be met.
        worth = {
            word: count * math.log(len(synsets) / (1 + spread[word])) * min(1, spread[word] / 30)
            for word, count in hints(key).items()
            if word != root
        }
        return sorted(worth, key=lambda word: (-worth[word], word))[:CLUES]

    for root in sorted(forms):
        described = [" ".join([concept(key), *clues(root, key)]) for key in kept.get(root, [])]
        yield "\t".join([root, " ".join(forms[root]), *described]) + "\n"


if __name__ == "__main__":
    WORDNET_TABLE.write_bytes(lzma.compress("".join(table(Path(sys.argv[1]))).encode()))
