"""Versions and diffs per CPU-second, and the length of the diffs."""

import random
from itertools import pairwise
from operator import gt, lt
from statistics import median

from lxml import etree
from xmldiff import main as xmldiff

from benchmarks.report import table
from benchmarks.xml.corpus import cpu_seconds, histories, large_pair
from siftstream import xml
from siftstream.xml.topology import warm_up

PAIRS = 120


def run(corpus):
    warm_up()

    def put_all(profile):
        collection = xml.Collection(profile)
        for row in corpus:
            collection.put(row.id, row.xml)

    def parse_all():
        for row in corpus:
            etree.fromstring(row.xml)

    work = {
        "siftstream, structure": lambda: put_all("structure"),
        "siftstream, content": lambda: put_all("content"),
        "lxml, parsing alone": parse_all,
    }
    rows = [{"": name, "versions": len(corpus) / cpu_seconds(each)} for name, each in work.items()]
    table("XML: versions per CPU-second, each checked, diffed, stored and re-clustered", rows)
    _diffs(corpus)


def _diff(old, new):
    found = xml.diff(old, new)
    return found.changes(), found.delta()


def _diffs(corpus):
    every_pair = [pair for each in histories(corpus).values() for pair in pairwise(each)]
    pairs = random.Random(0).sample(every_pair, PAIRS)
    fast = {"fast_match": True}
    differs = {
        "siftstream": lambda old, new: _diff(old, new)[0],
        "xmldiff, default": xmldiff.diff_texts,
        "xmldiff, fast": lambda old, new: xmldiff.diff_texts(old, new, fast),
    }
    seconds, lengths = {}, {}
    for name, differ in differs.items():

        def measure(name=name, differ=differ):
            lengths[name] = [len(differ(*pair)) for pair in pairs]

        seconds[name] = cpu_seconds(measure, 5 if name == "siftstream" else 1)
    ours = lengths["siftstream"]
    rows = [
        {"": name, "diffs": PAIRS / taken, "time against ours": taken / seconds["siftstream"]}
        | {"changes": sum(lengths[name]), "median": median(lengths[name])}
        | {"lists longer than ours": sum(map(gt, lengths[name], ours))}
        | {"shorter": sum(map(lt, lengths[name], ours))}
        for name, taken in seconds.items()
    ]
    table(f"XML: diffs per CPU-second, from bytes to readable changes, {PAIRS} random pairs", rows)
    old, new = large_pair(corpus)
    row = {"old MB": len(old) / 1e6, "new MB": len(new) / 1e6, "changes": len(_diff(old, new)[0])}
    table("XML: two large files", [row | {"CPU seconds": cpu_seconds(lambda: _diff(old, new))}])
