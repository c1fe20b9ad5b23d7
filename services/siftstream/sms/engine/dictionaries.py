"""Compiles WordNet and the slang dictionaries into the lexicon that a model carries."""

import lzma
import re
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from siftstream.errors import UserError
from siftstream.records import files
from siftstream.sms.engine import alphabet, storage
from siftstream.sms.engine.lexicon import (
    CLUES,
    MAX_FORMS,
    MAX_MEANING_WORDS,
    MAX_ROOTS,
    SENSES,
    Lexicon,
)

DATA = Path(__file__).parent / "data"
WORDNET_TABLE = DATA / "wordnet.tsv.xz"
STARTER = DATA / "starter.model"


def read_slang(path: Path) -> dict[str, str]:
    """Lines of `written<TAB>meaning`. One that starts with `#` and has no tab is a comment."""
    slang = {}
    for number, line in files.numbered_lines(files.read_text(path)):
        cells = [_unquoted(cell.strip()) for cell in line.split("\t") if cell.strip()]
        if len(cells) == 2:
            slang[cells[0]] = cells[1]
        elif not line.startswith("#"):
            raise UserError(f"{path}, line {number}: expected a written form, a tab, its meaning")
    return slang


def _unquoted(cell: str) -> str:
    """Only a whole cell in quotes is a spreadsheet's doing; emoticons hold quotes too."""
    quoted = re.fullmatch(r'"((?:[^"]|"")+)"', cell)
    return quoted[1].replace('""', '"') if quoted else cell


@cache
def starter_lexicon() -> Lexicon:
    """What `build_lexicon` gives without more slang, in a tenth of the time."""
    return storage.unpack(STARTER.read_bytes()).lexicon


@lru_cache(maxsize=1)
def build_lexicon(extra_slang: tuple[tuple[str, str], ...] = ()) -> Lexicon:
    """A user's slang outranks the shipped slang, which outranks WordNet."""
    table = lzma.decompress(WORDNET_TABLE.read_bytes()).decode()
    entries = [line.split("\t") for line in table.splitlines()]
    root_ids = {root: n for n, root in enumerate(["", *(entry[0] for entry in entries)])}
    standard = {form: [root_ids[root]] for root, forms, *_ in entries for form in forms.split()}
    meanings = dict(standard)
    for written, meaning in [*read_slang(DATA / "slang.tsv").items(), *extra_slang]:
        form, words = folded(written), re.findall(r"[^\s,.!?]+", folded(meaning))
        if len(form.split()) != 1 or not 0 < len(words) <= MAX_MEANING_WORDS:
            raise UserError(
                f"slang {written!r} must have no spaces and mean 1 to {MAX_MEANING_WORDS} words"
            )
        for word in words:
            if word not in standard:
                standard[word] = [root_ids.setdefault(word, len(root_ids))]
                meanings.setdefault(word, standard[word])
        meanings[form] = [standard[word][0] for word in words]
    if len(root_ids) > MAX_ROOTS or len(meanings) > MAX_FORMS:
        raise UserError(f"too much slang: the limits are {MAX_FORMS:,} forms, {MAX_ROOTS:,} roots")

    concept_ids = {"": 0}
    concepts, clues = [0] * (len(root_ids) * SENSES), [0] * (len(root_ids) * SENSES * CLUES)
    for root, entry in enumerate(entries, 1):
        for sense, (concept, *hints) in enumerate(map(str.split, entry[2:]), root * SENSES):
            concepts[sense] = concept_ids.setdefault(concept, len(concept_ids))
            clues[sense * CLUES : sense * CLUES + len(hints)] = map(root_ids.__getitem__, hints)
    return Lexicon(
        forms=list(meanings),
        roots=list(root_ids),
        concept_names=list(concept_ids),
        meaning_lengths=np.array([len(roots) for roots in meanings.values()], np.uint8),
        meanings=np.array([root for roots in meanings.values() for root in roots], np.uint16),
        concepts=np.array(concepts, np.uint16).reshape(-1, SENSES),
        clues=np.array(clues, np.uint16).reshape(-1, SENSES, CLUES),
    )


def folded(text: str) -> str:
    cells = alphabet.shipped_alphabet()[[min(ord(character), alphabet.CODE) for character in text]]
    return alphabet.spell(cells[cells != alphabet.INVISIBLE]).strip()
