import json

from tests.support.deployment import json_lines, siftstream
from tests.xml.samples import ENCODED, named, record


def test_diff_and_patch(tmp_path):
    old, new, delta = tmp_path / "old.xml", tmp_path / "new.xml", tmp_path / "change.delta"
    old.write_bytes(ENCODED["latin-1"])
    new.write_bytes(ENCODED["latin-1"].replace(b"4.50", b"4.75"))
    change = {"op": "update", "path": "/café/dish/@p:cost", "old": "4.50", "new": "4.75"}
    assert json_lines(siftstream("xml", "diff", old, new, "--out", delta).stdout) == [change]
    assert siftstream("xml", "patch", old, delta, text=False).stdout == new.read_bytes()
    assert (
        siftstream("xml", "patch", new, delta, "--reverse", text=False).stdout == old.read_bytes()
    )
    assert json_lines(siftstream("xml", "patch", old, delta, "--changes").stdout) == [change]
    refused = siftstream("xml", "patch", new, delta, check=False)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "already" in refused.stderr


def test_a_bad_file_is_named_and_the_others_are_clustered(tmp_path):
    (tmp_path / "inner").mkdir()
    files = {
        "a.xml": named("a", "b").encode(),
        "inner/b.svg": named("a", "b", "c").encode("utf-16"),
        "other.XML": named("x").encode(),
        "bad.xml": b"<a>\n<b></a>",
        "notes.txt": b"no XML",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    result = siftstream("xml", "cluster", tmp_path, check=False)
    clusters = {row["id"]: row["cluster"] for row in json_lines(result.stdout)}
    assert clusters == {"a.xml": 1, "inner/b.svg": 1, "other.XML": 2}
    assert result.returncode == 2
    assert "bad.xml: line 2, column 8" in result.stderr


def test_pack_and_unpack(tmp_path):
    rows = [
        record("a", "\ufeff<a>1\u2028\r\n</a>", version=1),
        record("b", ENCODED["utf-16"], version=1, collection="menus"),
        record("a", "<a>2</a>", version=2, time=86400, author="Ana"),
    ]
    lines = "\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    siftstream("xml", "pack", "-", "--out", tmp_path / "archive", input=lines)
    assert json_lines(siftstream("xml", "unpack", tmp_path / "archive").stdout) == rows
