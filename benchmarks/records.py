"""Any number of input records for each lane."""

import itertools
import random

import orjson

from benchmarks.docs.corpora import spliced_news
from benchmarks.report import data_file
from benchmarks.stream.messages import labelled_texts, message
from benchmarks.xml.corpus import histories, read_corpus
from benchmarks.xml.scale import Population
from tests.support.planted import planted_table


def input_records(data, topic, count):
    return itertools.islice(_MAKERS[topic](data, count), count)


def _messages(data, count):
    _, texts = labelled_texts(data_file(data, "sms", "SMSSpamCollection"))
    return (orjson.loads(message(texts, number)) for number in range(count))


def _versions(data, count):
    corpus = read_corpus(data_file(data, "xml", "versions.jsonl.xz"))
    population = Population(list(histories(corpus).values()))
    return ({"id": number, "xml": population.fresh(number).decode()} for number in range(count))


def _documents(data, count):
    return (fields for fields, _ in spliced_news(data, count))


def _edges(_, count):
    """Ten edges for each node, of which eight stay in its community of 200."""
    chance, seen, nodes = random.Random(0), set(), max(count // 10, 30)
    while True:
        source, target = chance.randrange(nodes), chance.randrange(nodes)
        if chance.random() < 0.8:
            target = min(source - source % 200 + target % 200, nodes - 1)
        if source < target and (source, target) not in seen:
            seen.add((source, target))
            yield {"source": f"n{source}", "target": f"n{target}"}


def _rows(_, count):
    columns = planted_table(count, 0.1)
    decisions = columns.pop("decision")
    for number, cells in enumerate(zip(*columns.values(), strict=True)):
        attributes = dict(zip(columns, cells, strict=True))
        yield {"id": number, "attributes": attributes, "decision": decisions[number]}


_MAKERS = {
    "sms.inbound": _messages,
    "xml.versions": _versions,
    "docs.inbound": _documents,
    "graph.edges": _edges,
    "rules.records": _rows,
}
