import gzip

import pytest

from siftstream.errors import UserError
from siftstream.formats import Format
from siftstream.records import files, libraries
from siftstream.records.source import Source


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_reads_the_same_however_it_was_saved(tmp_path, encoding):
    path = tmp_path / "prices.CSV.gz"
    path.write_bytes(gzip.compress("café £5\r\n".encode(encoding)))
    assert (files.read_text(path), files.suffix(path)) == ("café £5\r\n", ".csv")
    assert list(files.numbered_lines(files.read_text(path))) == [(1, "café £5")]


def test_a_file_is_refused_as_soon_as_it_unpacks_beyond_the_limit(tmp_path):
    path = tmp_path / "zeros.gz"
    path.write_bytes(gzip.compress(bytes(3 * 2**20)))
    with pytest.raises(UserError, match="larger than the limit"):
        files.read_bytes(path, limit=2**20)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Привет, мы уже выехали из города"),
        ("koi8-r", "Привет, мы уже выехали из города"),
        ("gbk", "球员和球队的冠军"),
        ("shift_jis", "今日は天気がいい"),
        ("cp1250", "Zażółć gęślą jaźń"),
        ("cp1252", "Win £100 now"),
        ("cp1252", "Grüße aus Köln für 5 €"),
    ],
)
@pytest.mark.parametrize("before", [0, 100_000])
def test_a_legacy_encoding_is_found_and_named(tmp_path, caplog, encoding, text, before):
    content = "ok\n" * before + f"1,{text}\n"
    (tmp_path / "a").write_bytes(content.encode(encoding))
    assert files.read_text(tmp_path / "a") == content
    assert "--encoding" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le"])
def test_a_first_letter_outside_ascii_may_come_late(tmp_path, encoding):
    content = "See you at the station\n" * 20_000 + "Win £100 now\n"
    (tmp_path / "a").write_bytes(content.encode(encoding))
    assert files.read_text(tmp_path / "a") == content


def test_a_stray_byte_or_a_nul_spoils_nothing_else(tmp_path, caplog):
    (tmp_path / "a").write_bytes("a,José\n".encode() + b"b,x\xffy\nc,z\0\n")
    assert [cells[1] for _, cells in libraries.rows(Source(tmp_path / "a"))] == [
        "José",
        "x\ufffdy",
        "z\0",
    ]
    assert "line 2" in caplog.text


def test_a_bomb_is_refused_for_its_expansion(tmp_path):
    (tmp_path / "bomb").write_bytes(gzip.compress(bytes(2**24)) * 200)
    with pytest.raises(UserError, match="unpacks to over 250 times"):
        files.read_bytes(tmp_path / "bomb")


def test_json_keeps_long_numbers_and_names_a_bad_line(tmp_path):
    (tmp_path / "in.jsonl").write_text(f'{{"n": {10**30}}}\r\n{{}}\r\n{{oops\r\n')
    found = []
    with pytest.raises(UserError, match="line 3"), Source(tmp_path / "in.jsonl") as source:
        found.extend(libraries.objects(source))
    assert found == [{"n": 10**30}, {}]


def test_the_records_of_an_api_answer_are_its_list(tmp_path):
    (tmp_path / "a").write_text('{"total": 2, "items": [{"text": "a"}, {"text": "b"}]}')
    assert list(libraries.objects(Source(tmp_path / "a"))) == [{"text": "a"}, {"text": "b"}]


def test_a_stored_file_is_checked_for_kind_version_and_damage():
    sealed = Format("model", 1).seal(b"weights")
    assert Format("model", 1).unseal(sealed) == b"weights"
    for content, cause in [
        (Format("archive", 1).seal(b""), "not a siftstream model"),
        (Format("model", 2).seal(b""), "format 2 is unknown"),
        (sealed[:-1], "damaged"),
    ]:
        with pytest.raises(UserError, match=cause):
            Format("model", 1).unseal(content)
