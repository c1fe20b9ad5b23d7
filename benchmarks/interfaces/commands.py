"""How soon each command that needs no Kafka answers on a small file."""

import tempfile
from functools import partial
from pathlib import Path

import orjson

from benchmarks.records import input_records
from benchmarks.report import data_file, seconds_of, table
from tests.support.deployment import siftstream

_FILES = {
    "messages.jsonl": ("sms.inbound", 100),
    "versions.jsonl": ("xml.versions", 20),
    "documents.jsonl": ("docs.inbound", 100),
    "edges.jsonl": ("graph.edges", 200),
    "rows.jsonl": ("rules.records", 100),
}
_COMMANDS = (
    "--help",
    "sms classify messages.tsv",
    "sms explain Hello",
    "sms train messages.tsv --out model",
    "sms evaluate messages.tsv",
    "xml cluster versions.jsonl",
    "xml diff 0.xml 1.xml --out delta",
    "xml patch 0.xml delta",
    "xml pack versions.jsonl --out archive",
    "xml unpack archive",
    "docs cluster documents.jsonl",
    "docs campaigns messages.jsonl",
    "graph cluster edges.jsonl",
    "rules mine rows.jsonl --out rules.json",
    "rules apply rules.json rows.jsonl",
    "rules evaluate rows.jsonl",
)


def report(data, lanes):
    with tempfile.TemporaryDirectory() as folder:
        _write_files(data, Path(folder))
        rows = []
        for command in (each for each in _COMMANDS if each.split()[0] in ("--help", *lanes)):
            call = partial(siftstream, *command.split(), cwd=folder)
            rows.append({"command": " ".join(command.split()[:2]), "seconds": seconds_of(call)})
    table("Small files", rows)


def _write_files(data, folder):
    lines = data_file(data, "sms", "SMSSpamCollection").read_bytes().splitlines(keepends=True)
    (folder / "messages.tsv").write_bytes(b"".join(lines[:100]))
    for name, (topic, count) in _FILES.items():
        (folder / name).write_bytes(
            b"\n".join(map(orjson.dumps, input_records(data, topic, count)))
        )
    for fields in input_records(data, "xml.versions", 2):
        (folder / f"{fields['id']}.xml").write_bytes(fields["xml"].encode())
