import itertools
import random

import orjson
import pytest

from siftstream import docs
from siftstream.docs.engine import model, templates
from siftstream.docs.engine.languages import Language
from siftstream.docs.engine.words import split_words
from siftstream.docs.records import parse
from siftstream.runtime import parse_object
from tests.docs import samples
from tests.support.fuzzing import PACKED, fuzz, mutations

TEXTS = ["Pembelajaran İyi, café­s 12x", "大雨警報 ฝนตก 🙂🙂 𠀀𠀁", "Win $5 at a.example/x?y", "ё"]
SYNTAX = [*b'{ } [ ] , ; : " null true 1e999 \\ud800 text id'.split(), b"\n", b"\r", b"\t"]
RECORDS = [
    {"id": 1, "text": "A late goal", "label": "sport"},
    {"id": "b", "text": "Win", "collection": "campaigns", "sender": 44, "weight": 2.5},
    {"id": 1, "deleted": True},
]


def test_any_bytes_split_into_words_that_they_hold_whatever_stands_beside_them():
    starts = [b"\xc3", b"\xe4\xb8", b"\xf0\x9f", b"\xf7\xbf\xbf\xbf", b"\xed\xa0\x80"]
    texts = list(mutations([text.encode() for text in TEXTS], 3000, starts))

    def rows(words):
        starts, numbers = words.occurrences.indptr, words.occurrences.indices
        return [
            [words.spellings[number] for number in numbers[start:end]]
            for start, end in itertools.pairwise(starts)
        ]

    together = split_words(texts)
    for text, row in zip(texts, rows(together), strict=True):
        assert [row] == rows(split_words([text]))
        assert all(word in text.decode(errors="replace") for word in row if "\ufffd" not in word)
    for code in "en", "id", "ru":
        assert len(Language.named(code).terms(together.spellings)) == len(together.spellings)


# Damaged numbers give any cluster, and NumPy says so.
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_stored_models():
    texts = [each["text"] for each in samples.documents(sport=5, food=5)]
    payload = model._FORMAT.unseal(docs.cluster(texts, 2).model.to_bytes())

    def place(content):
        return docs.Model.from_bytes(model._FORMAT.seal(content)).place(texts[:2])

    fuzz(place, [payload], 1000, PACKED)


def test_stored_templates():
    chance = random.Random(0)
    texts = [samples.variant(template, chance) for template in samples.TEMPLATES[-2:] * 3]
    found = docs.find_campaigns([docs.Spam(text) for text in texts]).templates

    def place(content):
        return templates.Templates.from_bytes(templates._FORMAT.seal(content)).place(texts[:2])

    fuzz(place, [templates._FORMAT.unseal(found.to_bytes())], 1000, PACKED)


def test_input_records():
    fuzz(lambda value: parse(parse_object(value)), list(map(orjson.dumps, RECORDS)), 2000, SYNTAX)


@pytest.mark.parametrize("name", ["documents", "documents.csv"])
def test_files(tmp_path, name):
    table = 'id,label,text\n1,sport,"A late, ""late"" goal"\n2,food,Crème brûlée\n'
    files = [
        b"\n".join(map(orjson.dumps, RECORDS)),
        orjson.dumps(RECORDS, option=orjson.OPT_INDENT_2),
        table.encode(),
        table.replace(",", "\t").encode("utf-16"),
    ]

    def read(content):
        (tmp_path / name).write_bytes(content)
        return docs.read_documents(tmp_path / name)

    fuzz(read, files, 500, SYNTAX)
