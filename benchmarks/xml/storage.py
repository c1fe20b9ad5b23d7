"""Bytes stored, beside zstd and git."""

import subprocess
import tempfile
from pathlib import Path

import orjson
import zstandard

from benchmarks.report import table
from siftstream import xml
from siftstream.runtime import Forwarded, Output
from siftstream.xml import state
from siftstream.xml.engine.history import read_entry
from siftstream.xml.engine.shelf import Item
from siftstream.xml.keeper import Keeper
from siftstream.xml.settings import Settings
from siftstream.xml.topics import HISTORY


def run(corpus):
    versions = [row.xml for row in corpus]
    archive = xml.pack(xml.Version(row.id, row.xml.decode()) for row in corpus)
    assert [version.xml.encode() for version in xml.unpack(archive)] == versions
    history, kept = _topics(corpus)
    items = state.read(kept, state.TEXT, Item).values()
    current = sum(len(item.squeezed) + sum(map(len, item.scripts)) for item in items)
    long = zstandard.ZstdCompressionParameters.from_level(19, window_log=27, enable_ldm=True)
    sizes = {
        "the versions": sum(map(len, versions)),
        "homomorphic form": sum(len(xml.compress(each)) for each in versions),
        "zstd, each version alone": sum(len(zstandard.compress(each)) for each in versions),
        "git pack, blobs only": _git(corpus),
        "stored: deltas and current versions": current
        + sum(len(read_entry(record).way_back) for record in history.values()),
        "stored: both topics, with keys, ids, times and offsets": sum(
            len(key) + len(value) for key, value in (history | kept).items()
        ),
        "zstd -19 --long=27, no ids": len(
            zstandard.ZstdCompressor(compression_params=long).compress(b"".join(versions))
        ),
        "`xml pack`": len(archive),
    }
    rows = [
        {"": name, "bytes": size, "times smaller": sizes["the versions"] / size}
        for name, size in sizes.items()
    ]
    table("XML: size", rows)


def _topics(corpus):
    """What the history and state topics hold once they are compacted."""
    keeper, history, kept = Keeper(Settings(), set()), {}, {}
    for offset, row in enumerate(corpus):
        out, value = Output(), orjson.dumps({"id": row.id, "xml": row.xml.decode()})
        record = Forwarded("default", None, value, [], int(out.now * 1000), "", 0, offset)
        keeper.process([record], out)
        history |= {key: value for key, value, _ in out.emitted.get(HISTORY, ())}
        for hook in out.write_hooks.values():
            hook([offset], out)
        kept |= out.state
    return history, kept


def _git(corpus):
    with tempfile.TemporaryDirectory() as folder:

        def git(*arguments, given=b""):
            command = ["git", "-C", folder, *arguments]
            return subprocess.run(command, input=given, capture_output=True, check=True).stdout

        git("init", "--bare")
        blobs = (
            b"blob\nmark :%d\ndata %d\n%b\n" % (n, len(row.xml), row.xml)
            for n, row in enumerate(corpus, 1)
        )
        git("fast-import", "--export-marks=marks", given=b"".join(blobs))
        names = Path(folder, "marks").read_text().split()[1::2]
        listed = "".join(f"{name} {row.id}\n" for name, row in zip(names, corpus, strict=True))
        return len(
            git(
                "pack-objects",
                "--stdout",
                "--no-reuse-object",
                "--window=250",
                given=listed.encode(),
            )
        )
