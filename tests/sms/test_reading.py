import gzip

import pytest

from siftstream.errors import UserError
from siftstream.sms import Message, read_messages

PAIRS = [("ham", "Hi, are you in?"), ("spam", 'Text "WIN" to 80086'), ("ham", "ok")]
TABBED = 'ham\tHi, are you in?\nspam\tText "WIN" to 80086\nham\tok\n'
QUOTED = '"Text ""WIN"" to 80086"'


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_messages(tmp_path / name, **options)

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain", TABBED),
        ("notes.tsv", TABBED.replace("\n", "\tchecked\n").replace("spam", "Spam.")),
        ("windows.txt", TABBED.replace("\n", "\r\n\r\n").encode("utf-16")),
        ("packed.tsv.gz", gzip.compress(TABBED.encode(), mtime=0)),
        ("folds.tsv", "".join(f"{n}\t{line}\n" for n, line in enumerate(TABBED.splitlines()))),
        ("excel.tsv", f'Label\tText\nham\t"Hi, are you in?"\nSPAM\t{QUOTED}\nham\tok\n'),
        ("spilt.csv", f"v1,v2,,\nham,Hi, are you in?,\nspam,{QUOTED},,\nham,ok,,\n"),
        ("numbers.csv", f'Teks,label\n"Hi, are you in?",0\n{QUOTED},2\nok,0\n'),
        ("names.csv", f"Inbox\n\nArt;Inhalt\nham;Hi, are you in?\nSmishing;{QUOTED}\nham;ok\n"),
        ("target.csv", f'sms,target\n"Hi, are you in?",0\n{QUOTED},1\nok,0\n'),
        (
            "lines.jsonl",
            '{"text": "Hi, are you in?", "label": "ham"}\n'
            '{"Message": "Text \\"WIN\\" to 80086", "label": 1}\n{"text": "ok", "spam": false}\n',
        ),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_every_usual_form_gives_the_same_messages(read, name, content):
    assert [(m.label, m.text) for m in read(name, content, labelled=True)] == PAIRS


@pytest.mark.parametrize("last", ['5 foot 2"', "bye"])
def test_stray_quotes_between_tabs_are_text(read, last):
    texts = ['"Hello there', "prize", "fine", last]
    content = "".join(f"ham\t{text}\n" for text in texts)
    assert [message.text for message in read("a.tsv", content)] == texts


def test_plain_lines_are_messages_whatever_they_hold(read):
    lines = ['"No, thanks', "", "[Bank] 1,200.00; ok", "Yes, sure"]
    expected = [Message(n, line, None, {}) for n, line in enumerate(lines, 1) if line]
    assert read("inbox.txt", "\n".join(lines)) == expected


def test_other_fields_pass_through_but_the_label_does_not(read):
    table = 'ID,From,target,Text,Label\nm1,+447700900001,+447700900002,"two\nlines",ham\n'
    fields = {"sender": "+447700900001", "target": "+447700900002"}
    assert read("a.csv", table) == [Message("m1", "two\nlines", "ham", fields)]
    record = (
        '{"text": "", "label": "spam", "n": 123456789012345678901234567890, "part": {"ref": 1}}'
    )
    fields = {"n": 123456789012345678901234567890, "part": {"ref": 1}}
    assert read("a.jsonl", record) == [Message(1, "", "spam", fields)]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.tsv", TABBED + "hma\toops\n", "line 4: the label 'hma'"),
        ("a.txt", "just a message\n", "line 1: no label"),
        ("a.txt", "\n", "no messages"),
        ("a.csv", "one,two\nx,y\n", "name it with --text"),
        ("a.txt", 'label,text\nham,"open\nspam,win\nham,ok\n', "quote"),
        ("a.csv", 'label,text\nham,"open\nspam,win\nham,ok"\n', "quote"),
        ("a.csv", "text,label\nfine,ham\nwell, then,ham\nwin,spam\n", "line 3: more cells"),
        ("a.jsonl", '{"text": 5, "label": "ham"}', "not a string"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(read, name, content, cause):
    with pytest.raises(UserError, match=cause):
        read(name, content, labelled=True)
