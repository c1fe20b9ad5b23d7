"""The index of 100,000 documents: building it, its size, and each kind of question."""

import random
import time
from statistics import median

import orjson

from benchmarks.docs import corpora
from benchmarks.report import table
from siftstream.collections.job import Item
from siftstream.docs.engine.index import Index

_ASKED = 20


def run(data, size=100_000):
    chance = random.Random(0)
    items = [
        Item(record["id"], record["text"].encode(), orjson.dumps({"desk": desk}), n, 0, 0, 0)
        for n, (record, desk) in enumerate(corpora.spliced_news(data, size))
    ]
    clusters = {item.id: n % 5 for n, item in enumerate(items)}

    def words():
        return b" ".join(chance.sample(chance.choice(items).payload.split(), 2)).decode()

    questions = {
        "two words of some document": lambda s: s.search(words()),
        "a word that all have": lambda s: s.search("the"),
        "a field": lambda s: s.search(where=[("desk", "sport")]),
        "a cluster, and no other condition": lambda s: s.search(
            accept=lambda id: clusters[id] == 0
        ),
        "most like one": lambda s: s.similar(chance.choice(items).id, slice(20)),
        "one's near duplicates": lambda s: s.duplicates_of(chance.choice(items).id, slice(20)),
        "all groups of near duplicates": lambda s: s.duplicate_groups(slice(20)),
    }
    with Index(items[:2]).searcher() as searcher:
        searcher.search("kernels"), searcher.duplicate_groups(slice(1))
    started, index = time.process_time(), Index(items)
    with index.searcher():
        seconds, text = time.process_time() - started, sum(len(item.payload) for item in items)
    built = {"processor seconds": seconds, "MB of text": text / 1e6, "index MB": index.size / 1e6}
    table(f"Indexing {size:,} spliced articles", [built])
    rows = []
    for title, question in questions.items():
        times = [_after_a_change(index, chance.choice(items), question) for _ in range(_ASKED)]
        rows.append({"question": title, "median ms": median(times), "worst ms": max(times)})
    table("Processor time of a question, each just after a document was replaced", rows)


def _after_a_change(index, item, question):
    index.remove(item)
    index.add(item)
    started = time.process_time()
    with index.searcher() as searcher:
        question(searcher)
    return 1000 * (time.process_time() - started)
