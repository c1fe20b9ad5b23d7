import json

import docx
import pytest

from siftstream.docs import read_documents
from siftstream.docs.reading import keyed_records
from siftstream.records.options import Reading

PDF = b"""%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /Contents 4 0 R /MediaBox [0 0 99 99]
/Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>> >> >> >> endobj
4 0 obj <</Length 30>> stream
BT /F 9 Tf (A late goal) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
startxref
0
%%EOF"""


@pytest.fixture
def sent(tmp_path):
    def records(content, name="a.csv", **flags):
        (tmp_path / name).write_text(content)
        return [json.loads(value) for _, value in keyed_records(tmp_path / name, Reading(**flags))]

    return records


def test_a_ticket_keeps_its_id_title_body_metadata_and_time_but_not_its_label(sent):
    table = (
        "ticket_id,title,description,author,Created At,label\nT-1,Jam,It jams,Ana,2 Feb 2026,it\n"
    )
    assert sent(table) == [
        {
            "id": "T-1",
            "text": "Jam\n\nIt jams",
            "ticket_id": "T-1",
            "title": "Jam",
            "author": "Ana",
            "Created At": "2 Feb 2026",
            "time": 1769990400,
        }
    ]


@pytest.mark.parametrize("table", ["customer_id,text\n7,a\n8,b\n", "case_id,text\n7,a\n7,b\n"])
def test_an_id_that_records_may_share_is_not_theirs(sent, table):
    assert {record["id"] for record in sent(table)}.isdisjoint({"7", "8"})


def test_made_up_ids_keep_repeats_and_follow_the_content(sent):
    def ids(text):
        return {record["id"] for record in sent(text, "a.txt")}

    assert len(ids("one\none\ntwo\n") | ids("three\n")) == 4
    assert ids("one\none\ntwo\n") < ids("zero\none\ntwo\none\n")


def test_named_columns_are_joined_and_hide_no_field(sent):
    [record] = sent("id,ref,q,a,text\n1,r,Why?,So.,other\n", id="ref", text="q,a")
    assert (record["id"], record["text"]) == ("r", "Why?\n\nSo.")
    assert (record["original_id"], record["original_text"]) == ("1", "other")


def test_a_folder_gives_the_text_of_each_format_and_names_what_it_skips(tmp_path, caplog):
    (tmp_path / "a.pdf").write_bytes(PDF)
    letter = docx.Document()
    letter.add_paragraph("A late")
    letter.add_table(1, 1).cell(0, 0).text = "goal"
    letter.save(tmp_path / "b.docx")
    page = "<style>p {}</style><script>go()</script><p>A <b>la</b>te</p><!-- no --><p>goal</p>"
    (tmp_path / "c.html").write_text(page)
    (tmp_path / "logo.png").write_bytes(b"")
    (tmp_path / "torn.pdf").write_bytes(PDF[:60])
    found = {each.id: each.text.split() for each in read_documents(tmp_path)}
    assert found == {name: [b"A", b"late", b"goal"] for name in ("a.pdf", "b.docx", "c.html")}
    assert "logo.png" in caplog.text and "torn.pdf" in caplog.text
