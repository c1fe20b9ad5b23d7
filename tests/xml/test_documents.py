import random
from collections import Counter

import pytest

from siftstream import xml
from siftstream.xml.engine import wellformed
from siftstream.xml.engine.document import checked
from siftstream.xml.engine.outline import outline
from tests.xml import reference, samples


def ours(content, profile):
    bag = checked(content).bag(profile == "content")
    return Counter(dict(zip(bag.features.tolist(), bag.counts.tolist(), strict=True)))


def occurrences(bags):
    """For each feature, the documents that have it and how often. Its name is left out."""
    found = {}
    for place, bag in enumerate(bags):
        for feature, count in bag.items():
            found.setdefault(feature, []).append((place, count))
    return sorted(found.values())


@pytest.mark.parametrize("profile", ["structure", "content"])
def test_features_agree_with_lxml(profile):
    chance = random.Random(0)
    documents = [samples.written(samples.random_element(chance)).encode() for _ in range(400)]
    # Entities take another road to their features, which must end at the same place.
    documents += [b'<!DOCTYPE a [<!ENTITY e "e">]>' + each for each in documents[:100]]
    documents += samples.ENCODED.values()
    assert occurrences(ours(each, profile) for each in documents) == occurrences(
        reference.features(each, profile) for each in documents
    )


def test_the_coded_form_is_smaller_and_gives_the_text_back():
    rows = "".join(f'\n  <product code="{n}" colour="red">In stock</product>' for n in range(300))
    text = f"<catalogue>{rows}\n</catalogue>"
    assert len(xml.compress(text)) < len(text) / 3
    for each in text, samples.EVERYTHING.format(encoding="UTF-8"):
        assert xml.decompress(xml.compress(each)) == each.encode()


@pytest.mark.parametrize(
    ("content", "cause", "words"),
    [
        ("<a>\n  <b></a>", "ill_formed", "line 2, column 10: Opening and ending tag mismatch"),
        ("", "ill_formed", "line 1, column"),
        ("<a/><b/>", "ill_formed", "line 1, column 5"),
        ("<a b='1' b='2'/>", "ill_formed", "redefined"),
        ('<a xmlns="not a uri"/>', "ill_formed", "not a valid URI"),
        ('<!DOCTYPE a SYSTEM "a.dtd"><a>&nbsp;</a></a>', "ill_formed", "Extra content"),
        ("<p:a/>", "ill_formed", "Namespace prefix p"),
        ("<a>&nbsp;</a>", "ill_formed", "Entity 'nbsp' not defined"),
        ("<a>\0</a>", "ill_formed", "line 1, column 4"),
        ("<a>\ud800</a>", "ill_formed", "line 1, column 4"),
        (b"<a>\n caf\xe9</a>", "ill_formed", "line 2, column 5"),
        (b'<?xml version="1.0" encoding="ascii"?>\n<a>\x81</a>', "ill_formed", "line 2, column 4"),
        (b'<?xml version="1.0" encoding="rot13"?><a/>', "encoding", "'rot13' is unknown"),
        ("<a>" * 257 + "</a>" * 257, "too_deep", "line 1, column 769"),
        ("<a>" * 5000 + "</a>" * 5000, "too_deep", "nested"),
        (b" " * (16 * 2**20 + 1), "too_large", "16,777,216"),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_bad_xml_is_refused_with_its_place(content, cause, words):
    with pytest.raises(xml.BadXml, match=words) as refusal:
        checked(content)
    assert refusal.value.cause == cause


@pytest.mark.parametrize(
    "content",
    [
        "<a>" * 256 + "</a>" * 256,
        b'<?xml version="1.0" encoding="utf-16"?><saved-by-dotnet/>',
        '<?xml version="1.0" encoding="ISO-8859-1"?><a>€</a>',
        '<!DOCTYPE html SYSTEM "xhtml.dtd"><html title="&copy;">&nbsp;</html>',
        "<!DOCTYPE a [<!ENTITY % p \"<!ENTITY e 'x'>\">%p;]><a>&e;</a>",
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_odd_but_usable_xml_is_kept(content):
    collection = xml.Collection("content")
    collection.put("a", content)
    assert collection.version("a") == (content if isinstance(content, bytes) else content.encode())


@pytest.mark.parametrize(
    ("label", "written", "text"),
    [
        ("gb2312", b"\xd6\xec\xe9F", "朱镕"),
        ("GBK", "𐍈".encode("gb18030"), "𐍈"),
        ("Windows-31J", b"\x87\x40\xfb\xfc\x8b\xb4", "①髙橋"),
        ("Shift_JIS", b"\xee\xe0", "髙"),
        ("windows-874", b"\xe4\xb7\xc2", "ไทย"),
        ("ISO-8859-1", b"\x80", "€"),
        ("ISO-8859-1", b"\x81", "\x81"),
        ("cp437", b"\x82", "é"),
    ],
)
def test_declared_encodings_are_read_as_browsers_read_them(label, written, text):
    old, new = (
        f'<?xml version="1.0" encoding="{label}"?><a>'.encode() + v + b"</a>"
        for v in (b"x", written)
    )
    found = xml.diff(old, new)
    assert found.changes() == [("update", "/a/text()", "x", text)]
    assert (found.delta().apply(old), found.delta().inverse().apply(new)) == (new, old)


def test_entities_that_explode_are_refused():
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    with pytest.raises(xml.BadXml, match="entities expand"):
        xml.Collection().put("a", f'<!DOCTYPE a [<!ENTITY e0 "ha">{levels}]><a>&e9;</a>')


def test_nothing_external_is_read(tmp_path):
    (tmp_path / "part.xml").write_text("<leaked/>")
    (tmp_path / "types.dtd").write_text('<!ENTITY more "<leaked/>">')
    (tmp_path / "broken").write_text("<<<")
    for part, types in ("part.xml", "types.dtd"), ("broken", "broken"):
        part, types = (tmp_path / part).as_uri(), (tmp_path / types).as_uri()
        subset = f'<!ENTITY part SYSTEM "{part}"><!ENTITY % types SYSTEM "{types}">%types;'
        content = f'<!DOCTYPE a SYSTEM "{types}" [{subset}]><a>&part;&more;</a>'
        assert ours(content, "content") == ours("<a/>", "content")


SLIPS = [
    *"<>&/\"'=:!?-] \0\x0b1.é\ufffe\uffff",
    *("</a>", "<a>", "<a/>", "]]>", "<!--", "--", "-->", "<![CDATA[", "<![", "<?xml ?>"),
    *("x:", "n:", "xml:", "xmlns:", " xmlns:n=''", " xmlns:m='urn:example'", " m:item=''", " a=''"),
    *("&am", "&#0;", "<!DOCTYPE a>"),
    "<!DOCTYPE a [<!ATTLIST b m:c CDATA ''>]>",
]  # fmt: skip


def verdict(judge, content):
    try:
        judge(content)
    except xml.BadXml as refusal:
        return str(refusal)
    return None


def test_a_document_is_judged_as_lxml_judges_its_whole_text():
    chance, verdicts = random.Random(0), Counter()
    for _ in range(1500):
        sound = samples.written(samples.random_element(chance))
        sound = sound.replace("é", "e") if chance.random() < 0.7 else sound
        for _ in range(8):
            text = sound
            for _ in range(chance.choice([1, 1, 2])):
                at, slip = (
                    chance.randrange(len(text) + 1),
                    chance.choice(["", chance.choice(SLIPS)]),
                )
                text = text[:at] + slip + text[at + chance.choice([0, 0, 1, 4, 22]) :]
            expected = verdict(wellformed.check, text.encode())
            assert verdict(checked, text) == expected, text
            verdicts[expected is None] += 1
    assert min(verdicts.values()) > 1000


def test_lxml_is_spared_the_plain_nodes():
    plain = "<b n:c=\"&lt;\" d='é'>x &amp; y<![CDATA[<]]><e /><!-- - --></b >"
    text = f'<a xmlns:n="urn:n" k="1">{plain}<b>{plain}&#65;</b>{plain}</a>'
    shown = outline(checked(text).tree).tobytes()
    assert shown == b'<a xmlns:n="urn:n" k=""><!----><b><!---->&#65;</b><!----></a>'
