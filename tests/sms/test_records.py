import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftstream.errors import Refused
from siftstream.sms.live.messages import Messages
from siftstream.sms.records import (
    OUR_FIELDS,
    elements,
    parse_message,
    read_plain,
    scored_closings,
    without_closing,
)

ENDING = scored_closings("m")[1, 5000]
names = st.sampled_from([*sorted(OUR_FIELDS), '"}', "id"]) | st.text(max_size=3)
texts = st.text(max_size=5) | st.sampled_from(["half \ud83d", "\\ud83d", "😀"])
values = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**40), 10**40) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(names, values), st.text(), st.sampled_from([None, 1]), st.booleans())
def test_our_fields_are_added_once_and_all_others_kept(fields, text, indent, ensure_ascii):
    fields["text"] = text
    value = json.dumps(fields, indent=indent, ensure_ascii=ensure_ascii)
    value = value.encode(errors="backslashreplace") + b" \n"
    judged = without_closing(value, parse_message(value)) + ENDING
    kept = {name: value for name, value in fields.items() if name not in OUR_FIELDS}
    expected = kept | {"verdict": "spam", "score": 0.5, "model": "m"}
    assert json.loads(judged) == expected
    assert len(json.loads(judged, object_pairs_hook=list)) == len(expected)


@pytest.mark.parametrize("name", [b"id", b"sender", b"part", b"score", b"m\\u006fdel", b"text"])
def test_a_record_that_is_read_as_plain_is_one(name):
    sound = [b'"a"', b"7", b"-7", b"1" * 30, b"1e999", b"null", b"true", b"[{}]", b'"\\ud83d"']
    damaged = [b'"\xff"', b'"\x01"', b'"\\x"', b'"\\u12"', b"01", b"1.", b"NaN", b"[1,]", b"1}"]
    values = [b'{"text":"a","%s":%s}' % (name, content) for content in (*sound, *damaged)]
    messages, others = read_plain(values)
    plain = [pair for n, pair in enumerate(zip(values, messages, strict=True)) if n not in others]
    for value, message in plain:
        quick, fields = Messages.by_columns([message], 0), parse_message(value)
        assert fields.keys() <= {"id", "sender", "text"}
        assert (quick.texts, quick.senders) == ([fields["text"]], Messages.of([fields]).senders)
    assert bool(plain) == (name in (b"id", b"sender", b"text"))


@given(st.lists(values, max_size=4), st.sampled_from([None, 1]))
def test_a_list_is_cut_into_its_elements(items, indent):
    array = json.dumps(items, indent=indent).encode()
    assert [json.loads(element) for element in elements(array)] == items
    for broken in (array[:-1], array + b"]", array[:-1] + b",]", array[:-1] + b" 1 2]"):
        with pytest.raises(Refused):
            list(elements(broken))


@pytest.mark.parametrize("value", [b'{"text": NaN}', b'{"text":"a","b":' + b"[" * 100_000])
def test_what_only_python_would_read_is_not_json(value):
    with pytest.raises(Refused) as refusal:
        parse_message(value)
    assert refusal.value.cause == "not_json"
