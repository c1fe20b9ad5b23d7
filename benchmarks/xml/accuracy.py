"""Clusters against the files' families, which no part of the lane ever sees."""

from lxml import etree
from sklearn.metrics import adjusted_rand_score

from benchmarks.report import table
from siftstream import xml


def run(corpus):
    last = {row.id: row for row in corpus}
    documents = {name: row.xml for name, row in last.items()}
    found = {
        "structure (default)": xml.cluster(documents).values(),
        "content": xml.cluster(documents, "content").values(),
        "lxml, grouped by root name": [
            etree.QName(etree.fromstring(each)).localname for each in documents.values()
        ],
    }
    families = [row.family for row in last.values()]
    rows = [
        {"method": name, "clusters": len(set(labels))}
        | {"ARI": float(adjusted_rand_score(families, list(labels)))}
        for name, labels in found.items()
    ]
    table(f"XML: {len(documents)} documents in {len(set(families))} families", rows)
