"""Nodes' labels, which edges bring as metadata and a run gathers."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import TYPE_CHECKING, Any

import orjson

from siftstream.collections.job import Job
from siftstream.graph.edges import LABEL_FIELDS, SEPARATOR

# The process of a run starts sooner without it.
if TYPE_CHECKING:
    from siftstream.collections.collection import Collection

LABELS = "labels"
_LABEL_CHARACTERS = 200


def gather_labels(job: Job) -> dict[str, str]:
    """Of several labels for one node, the one that came last."""
    labels = {}
    edges = compress(job.ids, job.metadata)
    for edge, metadata in zip(edges, filter(None, job.metadata), strict=True):
        if b'_label"' in metadata:
            fields = orjson.loads(metadata)
            for node, name in zip(edge.split(SEPARATOR), LABEL_FIELDS, strict=True):
                if fields.get(name) is not None:
                    labels[node] = str(fields[name])[:_LABEL_CHARACTERS]
    return labels


def labels_of(collection: "Collection") -> dict[str, str]:
    if collection.cache is None:
        collection.cache = orjson.loads(collection.attachments.get(LABELS, b"{}"))
    labels: dict[str, str] = collection.cache
    return labels


def describe(collection: "Collection", nodes: Sequence[str]) -> Iterator[dict[str, Any]]:
    labels = labels_of(collection)
    for node in nodes:
        metadata = {"label": labels[node]} if node in labels else {}
        yield {"id": node, "cluster": collection.members[node], "time": None, "metadata": metadata}
