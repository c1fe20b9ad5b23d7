from siftstream.records.options import Reading
from siftstream.xml.reading import read_versions


def test_a_table_of_versions_with_columns_of_its_own(tmp_path):
    (tmp_path / "a.csv").write_text("Page,Body,Deleted\na,<a>1</a>,\na,,TRUE\n")
    found = read_versions([tmp_path / "a.csv"], Reading(id="page", text="body"))
    assert [(each.id, each.xml) for _, each in found] == [("a", "<a>1</a>"), ("a", None)]


def test_a_folder_names_the_files_that_are_no_xml(tmp_path, caplog):
    (tmp_path / "a.pom").write_text("<a/>")
    (tmp_path / "notes.txt").write_text("to do")
    assert [each.id for _, each in read_versions([tmp_path])] == ["a.pom"]
    assert "notes.txt" in caplog.text
