import gzip
import json

import pytest

from siftstream.errors import UserError
from siftstream.records.options import Reading
from siftstream.sms import Message, read_messages
from siftstream.sms.reading import keyed_records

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
        ("spaced.csv", f"ham, Hi, are you in?\nspam, {QUOTED}\nham, ok\n"),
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


def test_without_a_header_a_text_keeps_its_commas_and_no_row_is_a_title(read):
    texts = ["ok", "Win, now, yes", "a, b, c", "x, y, z"]
    assert [m.text for m in read("a.txt", "".join(f"ham,{text}\n" for text in texts))] == texts


@pytest.mark.parametrize("content", ["", "id,text\n", "[]"])
def test_a_file_without_messages_is_refused(read, content):
    with pytest.raises(UserError, match=r"is empty|no messages"):
        read("a.txt", content)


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
        ("a.txt", "\n", "is empty"),
        ("a.csv", "label,text\nham,\nspam,\n", "no messages with any text"),
        ("a.csv", "one,two\nx,y\n", "name it with --text"),
        ("a.txt", 'label,text\nham,"open\nspam,win\nham,ok\n', "quote"),
        ("a.csv", 'label,text\nham,"open\nspam,win\nham,ok"\n', "quote"),
        ("a.csv", "text,label\nfine,ham\nwell, then,ham\nwin,spam\n", "line 3: 3 cells"),
        ("a.jsonl", '{"text": 5, "label": "ham"}', "not a string"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(read, name, content, cause):
    with pytest.raises(UserError, match=cause):
        read(name, content, labelled=True)


@pytest.mark.parametrize("start", [0, 1])
def test_prose_is_not_taken_for_a_header(read, start):
    lines = ["See you at 8", "Text, call or email me", "Hi, WIN at x.top", "Ok, see you", "plain"]
    assert [m.text for m in read("a.txt", "\n".join(lines[start:]))] == lines[start:]


def test_a_phone_backup_gives_its_messages(read, caplog):
    backup = """<?xml version='1.0' encoding='UTF-8'?><smses count="3">
    <sms address="+447700900111" date="1770000000000" type="1" body="Hi &#55357;&#56842;" />
    <mms address="+447700900111"><parts /></mms><sms address="Bank" body="Code 4829" /></smses>"""
    first, second = read("backup.xml", backup, timed=True)
    assert (first.text, first.label, first.fields["time"]) == ("Hi 😊", None, 1770000000)
    assert (second.id, second.text, second.fields) == (3, "Code 4829", {"sender": "Bank"})
    assert "an MMS" in caplog.text


def test_flags_name_the_columns_and_the_order_of_dates(read):
    table = "Ref|Was|Wann|Art\nr1|hello|01/02/2026 00:00|ham\n"
    flags = {"id": "ref", "text": "Was", "label": "art", "time": "Wann", "timed": True}
    with pytest.raises(UserError, match="--dates dmy"):
        read("a.dat", table, **flags)
    [message] = read("a.dat", table, dates="dmy", **flags)
    assert (message.id, message.text, message.label) == ("r1", "hello", "ham")
    assert message.fields["time"] == 1769904000


def test_made_up_ids_differ_between_files_and_not_between_sendings(tmp_path):
    def ids(text):
        (tmp_path / "a.txt").write_text(text)
        return {json.loads(v)["id"] for _, v in keyed_records(tmp_path / "a.txt", Reading(), False)}

    assert ids("ok\nok\n") == ids("ok\nok\n")
    assert len(ids("ok\nok\n") | ids("ok\nbye\n")) == 4
