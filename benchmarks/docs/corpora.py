"""The labelled corpora, and any number of news-length documents made from one."""

import random
from collections import defaultdict

from benchmarks.report import data_file
from siftstream.docs import read_documents

NAMES = ("id_tribun3", "id_kompas7", "bbc_news", "newsgroups20", "stackoverflow20")


def path_of(data, name):
    return data_file(data, "docs", f"{name}.jsonl.xz")


def load(data, name):
    documents = read_documents(path_of(data, name))
    return [d.text.decode() for d in documents], [d.label for d in documents]


def spliced_news(data, count, seed=0):
    """Each joins halves of two bbc_news articles of one section. Two made-up names keep the
    vocabulary growing, as it does in a real feed."""
    generator, sections = random.Random(seed), defaultdict(list)
    articles = list(zip(*load(data, "bbc_news"), strict=True))
    for text, label in articles:
        sections[label].append(text)
    for number in range(count):
        first, label = generator.choice(articles)
        second = generator.choice(sections[label])
        names = " ".join("".join(generator.choices("abcdefgiklmnoprstu", k=7)) for _ in range(2))
        text = f"{first[: len(first) // 2]} {names} {second[len(second) // 2 :]}"
        yield {"id": f"{seed}-{number}", "text": text}, label
