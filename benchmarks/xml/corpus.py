"""Real versions, and larger inputs that are made of them."""

import random
import re
import time
from typing import NamedTuple

from siftstream.records.libraries import objects
from siftstream.records.source import Source


class Row(NamedTuple):
    id: str
    family: str
    xml: bytes


def read_corpus(path):
    rows = objects(Source(path))
    return [Row(row["id"], row["family"], row["xml"].encode()) for row in rows]


def histories(corpus):
    found = {}
    for row in corpus:
        found.setdefault(row.id, []).append(row.xml)
    return found


def with_elements(xml, names):
    """The document with more elements at the end of its root, unless that is empty."""
    end, more = xml.rfind(b"</"), "".join(f"<{name}/>" for name in names).encode()
    return xml if end < 0 else xml[:end] + more + xml[end:]


def large_pair(corpus, size=5_000_000):
    """One file of many real documents, and the same with each at its last version."""
    pairs = [
        [
            re.sub(rb"^\xef\xbb\xbf|<\?xml.*?\?>|<!DOCTYPE.*?>", b"", xml)
            for xml in (each[0], each[-1])
        ]
        for each in histories(corpus).values()
    ]
    random.Random(0).shuffle(pairs)
    old, new, length = [], [], 0
    while length < size:
        first, last = pairs[len(old) % len(pairs)]
        old.append(first)
        new.append(last)
        length += min(len(first), len(last))
    return tuple(b"<all>" + b"".join(parts) + b"</all>" for parts in (old, new))


def cpu_seconds(work, repeats=3):
    """The median."""
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return sorted(times)[repeats // 2]
