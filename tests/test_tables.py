import csv
import io
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftstream.errors import UserError
from siftstream.records.source import Source
from siftstream.records.tables import Table

CLEAN = "name,size,kind\nann,1.5,a\nbob,2,b\neve,4,a\n"
HEADER = ["name", "size", "kind"]
ROWS = [["ann", "1.5", "a"], ["bob", "2", "b"], ["eve", "4", "a"]]


def parse(text):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "table.csv")).write_bytes(text.encode())
        with Source(path) as source:
            table = Table.of(source)
            lines, rows = zip(*((source.line, row) for row in table.rows()), strict=True)
    header = table.top[table.titles][: len(table.names)]
    cells = [row[: len(header) + any(row[len(header) :])] for row in rows]
    return SimpleNamespace(header=header, rows=cells, lines=lines)


SAVED_AS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Sizes in May\n\n" + CLEAN,
    "padded title": "Sizes in May,,\n,,\n" + CLEAN,
    "title with a comma": "Sizes, May\n" + CLEAN,
    "notes": "# Exported: May 1, 2024, noon\n# Source: shop\n" + CLEAN,
    "key and value": "Exported,2024-05-01\n" + CLEAN,
    "units": CLEAN.replace("kind\n", "kind\n,kg,\n"),
    "total": CLEAN + "Total,7.5,\n",
    "empty rows": CLEAN.replace("bob", " \n,,\nbob") + ",,\n\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
}


@pytest.mark.parametrize("text", SAVED_AS.values(), ids=SAVED_AS)
def test_a_table_is_the_same_however_it_was_saved(text):
    table = parse(text)
    assert (table.header, table.rows) == (HEADER, ROWS)
    assert text.splitlines()[table.lines[-1] - 1].startswith("eve")


@pytest.mark.parametrize(
    "rows",
    [
        [["a", "b"], ["b", "c", "2"], ["c", "d", "3"], ["d", "e", "1"]],
        [["", "text"], ["0", "one"], ["1", "two"]],
        [["x", "y"], ["?", "NA"], ["1", "2"], ["3", "4"]],
        [["x", "y"], ["-", "-"], ["1", "2"], ["3", "4"]],
        [["x", "y"], ["-1", ".5"], ["1", "2"], ["3", "4"]],
        [["from", "to"], ["1", "2"], ["2", "3"], ["total", "1"]],
        [["a", "b", "c", "d"], ["1", "", "", "x"], ["", "", "", "y"], ["", "2", "", "y"]],
        [
            ["op", "a", "b", "c"],
            ["max", "1", "2", "0"],
            ["min", "3", "4", "0"],
            ["sum", "7", "", "0"],
        ],
        [["text"], ["call me:"], ["now"]],
    ],
)
def test_data_is_never_taken_for_a_title_units_or_a_total(rows):
    table = parse("\n".join(map(",".join, rows)))
    assert [table.header, *table.rows] == rows


def test_group_names_and_a_total_without_gaps_are_skipped():
    table = parse("Who,,Sizes,\nid,age,x,y\na,1,2,3\nb,1,2,3\nTotal,2,4,6\n")
    assert (table.header, len(table.rows)) == (["id", "age", "x", "y"], 2)


@pytest.mark.parametrize("what", ["title", "units", "total"])
def test_what_is_skipped_is_noted(caplog, what):
    parse(SAVED_AS[what])
    [note] = caplog.messages
    assert "skipped" in note and note.endswith(what)


def test_decimal_commas_and_commas_in_texts_do_not_choose_the_separator():
    assert parse("x;y\n1,5;2,5\n3,5;4,5\n").rows == [["1,5", "2,5"], ["3,5", "4,5"]]
    assert parse("ham\tyes, yes, yes\nspam\twin, win, win\n").rows == [["spam", "win, win, win"]]


def test_a_stray_quote_swallows_no_rows():
    table = parse('label\ttext\nham\t"Hi, she said\nspam\t"Win" now\nham\tbye\n')
    assert [text for _, text in table.rows] == ['"Hi, she said', '"Win" now', "bye"]
    with pytest.raises(UserError, match="a quote on line 2 is not closed"):
        parse('label,text\nham,"Hi she said\nspam,Win now\nham,bye\n')
    assert parse('a,b\n"x" ,"two\tparts"\n').rows == [["x ", "two\tparts"]]


def test_an_empty_file_is_named():
    with pytest.raises(UserError, match=r"table\.csv: the file is empty"):
        parse(" \n,,\n")


CELLS = st.text('ab ,;\t|"\n', max_size=6).map(lambda text: f"x{text}x")


@given(st.lists(st.lists(CELLS, min_size=3, max_size=3), min_size=1), st.sampled_from(",;\t"))
def test_what_a_csv_writer_wrote_reads_back(rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([HEADER, *rows])
    table = parse(text.getvalue())
    assert (table.header, table.rows) == (HEADER, rows)
