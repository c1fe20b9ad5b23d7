import csv
import json
import random

import pytest

from siftstream.docs import read_documents
from siftstream.errors import UserError
from tests.docs.samples import TEMPLATES, agree, documents, variant
from tests.support.deployment import json_lines, siftstream

RECORDS = documents(sport=12, food=8)


def test_cluster_prints_each_document_and_draws_pictures(tmp_path):
    lines = "\n".join(map(json.dumps, [*RECORDS, {"id": RECORDS[0]["id"], "deleted": True}]))
    pictures = "--dendrogram", tmp_path / "tree.svg", "--map", tmp_path / "map.svg"
    rows = json_lines(siftstream("docs", "cluster", "-", *pictures, input=lines).stdout)
    assert [row["id"] for row in rows] == [record["id"] for record in RECORDS[1:]]
    assert agree([record["label"] for record in RECORDS[1:]], [row["cluster"] for row in rows])
    assert all(path.read_text().startswith("<svg") for path in pictures[1::2])


def test_evaluate_takes_a_folder_with_a_subfolder_for_each_label(tmp_path):
    for record in RECORDS:
        (tmp_path / record["label"]).mkdir(exist_ok=True)
        (tmp_path / record["label"] / f"{record['id']}.txt").write_text(record["text"])
    (tmp_path / ".DS_Store").write_bytes(bytes(10))
    [scores] = json_lines(siftstream("docs", "evaluate", tmp_path, "--method", "paper").stdout)
    assert [scores[name] for name in ("precision", "recall", "f", "nmi", "ari")] == pytest.approx(
        [1] * 5
    )
    assert (scores["documents"], scores["language"]) == (20, "en")
    assert scores["perplexity"] > 1


def test_campaigns_of_a_file_with_a_message_on_each_line():
    generator = random.Random(0)
    lines = "\n".join(variant(TEMPLATES[n], generator) for n in (0, 2, 0, 2, 0, 3))
    assert [
        c["size"] for c in json_lines(siftstream("docs", "campaigns", "-", input=lines).stdout)
    ] == [3, 2]


def test_a_mistake_exits_2_with_one_line():
    result = siftstream("docs", "evaluate", "-", input='{"id": 5, "text": "hi"}', check=False)
    assert result.returncode == 2
    assert result.stderr == "siftstream: -: document 5 has no label; name its column with --label\n"


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.CSV", ";"), ("a.txt", "\t")])
def test_tables_as_people_save_them(tmp_path, name, separator):
    texts = ['She said "yes, no;\nmaybe"', "", "Café"]
    with (tmp_path / name).open("w", encoding="utf-8-sig", newline="") as file:
        rows = [
            ["News"],
            [],
            ["ID", " Text ", "Label"],
            *([n, t, "x"] for n, t in enumerate(texts)),
        ]
        csv.writer(file, delimiter=separator).writerows(rows)
    found = read_documents(tmp_path / name)
    assert [(d.id, d.text.decode(), d.label) for d in found] == [
        (str(n), t, "x") for n, t in enumerate(texts)
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", "", "holds no documents"),
        ("a.jsonl", '{"text": "a"}\n{"id": 2}', "line 2: found no text among 'id'"),
        ("a.jsonl", '{"text": ["a"]}', "the text must be a string"),
        ("a.csv", "id,story\n1,a", "name it with --text"),
        ("a.csv", "text,id\na,1\nb,2\nc, and more,3", "line 4: 3 cells, but the header has 2"),
    ],
)
def test_bad_files_are_refused_with_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(UserError, match=message):
        read_documents(tmp_path / name)
