from dataclasses import replace

import msgspec
import numpy as np
import pytest
import zstandard

from siftstream import sms
from siftstream.sms import policy_state, shared_state
from siftstream.sms.engine import storage
from siftstream.sms.engine.dictionaries import read_slang
from siftstream.sms.engine.grouping import near_duplicate_groups
from siftstream.sms.gateways.webhooks import forms as webhook_forms
from siftstream.sms.live.corrections import Correction
from siftstream.sms.live.policy.entries import Entry
from siftstream.sms.records import encoded, parse_message
from siftstream.verdicts import indicators
from tests.support.fuzzing import JSON, PACKED, fuzz, mutations

TEXTS = [
    "Pay the $1.99 fee at https://my-parcel24.example/p?id=7 or call 07700 900123",
    "U w0n a P.R.I.Z.E :-) mail jo@win.test, see www.win.test",
    "привет 中奖 🎉 ｆｒｅｅ b\u200bank by the river bank",
]
SPELLINGS = [
    each.encode() for each in [*"./:@-+ $\n\u200b\u0301\U0010ffffİ", "http://", "www.", "a." * 99]
]


def damaged_texts(count):
    samples = [text.encode() for text in TEXTS]
    return [each.decode(errors="surrogateescape") for each in mutations(samples, count, SPELLINGS)]


def test_a_text_scores_the_same_whatever_came_before_it():
    model, texts = sms.Model.starter(), damaged_texts(3000)
    scores = model.score(texts)
    assert ((scores >= 0) & (scores <= 1)).all()
    assert (scores == model.score(texts[::-1])[::-1]).all()
    assert len(near_duplicate_groups(texts)) == len(texts)
    for text, score in zip(texts[::30], scores[::30], strict=True):
        assert model.explain(text)["score"] == score


def test_links_numbers_and_senders():
    for text in damaged_texts(1000):
        assert all(link.owner for link in indicators.links(text))
        assert all(number.lstrip("+").isdigit() for number in indicators.callback_numbers(text))
        assert isinstance(indicators.normal_sender(text[-14:], "GB"), str)


def test_model_files():
    """Damage to a field at a time, since most of the file is weights, which may be anything."""
    parts = storage.unpack(sms.Model.starter().to_bytes())
    few = replace(
        parts.lexicon,
        forms=["fee", "bank", "u"],
        roots=["", "fee", "bank"],
        concept_names=["", "money"],
        meaning_lengths=np.array([1, 1, 2], np.uint8),
        meanings=np.array([1, 2, 1, 2], np.uint16),
        concepts=np.ones_like(parts.lexicon.concepts[:3]),
        clues=np.ones_like(parts.lexicon.clues[:3]),
    )
    packed = storage.FORMAT.unseal(storage.pack(replace(parts, lexicon=few)))
    fields = msgspec.msgpack.decode(zstandard.decompress(packed), type=dict[str, msgspec.Raw])
    # The alphabet's cells for ASCII, which every text meets.
    cut = 5 + 4 * 128

    def use(name, content):
        damaged = fields | {name: msgspec.Raw(content + bytes(fields[name])[cut:])}
        file = storage.FORMAT.seal(zstandard.compress(msgspec.msgpack.encode(damaged), 1))
        assert 0 <= sms.Model.from_bytes(file).explain(" ".join(TEXTS))["score"] <= 1

    names = list(fields)
    samples = [bytes([n]) + bytes(fields[name])[:cut] for n, name in enumerate(names)]
    fuzz(lambda c: use(names[sum(c[:1]) % len(names)], c[1:]), samples, 400, PACKED)


def test_gateway_forms():
    forms = [
        b"MessageSid=SM1&From=%2B447700900123&To=1&Body=caf%C3%A9",
        b"messageId=a&msisdn=44&to=1&data=0048&udh=050003010201&concat=true&concat-total=2",
        b"id=1&from=44&to=1&content=%00H%00i&binary=00480069&coding=8",
        b"from=44&to=1&text=%00H&coding=2&charset=UTF-16BE&udh=%06%08%04%00%01%02%01",
    ]
    words = [b"&", b"=", b"%", b"%ff", b"%1b", b"&coding=0", b"&a=b" * 200]

    def submit(form):
        fields = webhook_forms.from_form(webhook_forms.parse_form(form)).record
        assert not fields or parse_message(encoded(fields)).keys() == fields.keys()

    fuzz(submit, forms, 3000, words)


@pytest.mark.parametrize(
    ("kind", "read", "stored"),
    [
        (
            shared_state._CORRECTION,
            shared_state.read_correction,
            shared_state.correction_record(Correction("Win", True, 1.5)),
        ),
        (
            policy_state._ENTRY,
            policy_state.read_entry,
            policy_state.entry_record(Entry("allow", 1.5, sender=("bank",))),
        ),
    ],
    ids=["correction", "entry"],
)
def test_shared_state(kind, read, stored):
    fuzz(lambda content: read(kind.seal(content)), [kind.unseal(stored[1])], 2000, JSON)


@pytest.mark.parametrize("name", ["messages", "messages.csv"])
@pytest.mark.parametrize("labelled", [False, True])
def test_message_files(tmp_path, name, labelled):
    files = [
        b'ham\tSee you "soon\nspam\tWin, now\nham\tOK\n',
        b'Export\r\nid,label,text\r\n1,ham,"Two\r\nlines"\r\n2,spam,Win, now\r\n',
        b'{"id": 1, "text": "Hi", "label": "ham"}\n{"text": "Win", "label": 1}\n',
    ]

    def read(content):
        (tmp_path / name).write_bytes(content)
        return sms.read_messages(tmp_path / name, labelled)

    fuzz(read, files, 400, [*JSON, b"\t", b";", b"\r", b"sep=;\n"])


def test_slang_files(tmp_path):
    def read(content):
        (tmp_path / "slang").write_bytes(content)
        return read_slang(tmp_path / "slang")

    fuzz(read, [b"# mine\nbrb\tbe right back\n:D\tlaugh\n"], 300, [b"\t", b"\n", b","])
