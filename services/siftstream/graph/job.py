"""One scheduled run, in the child process."""

from dataclasses import replace
from typing import Any

import numpy as np
import orjson

from siftstream.collections.job import Job, Result
from siftstream.collections.metadata import metadata_fields
from siftstream.graph.edges import SEPARATOR, WEIGHT
from siftstream.graph.engine import drawing, storage
from siftstream.graph.engine.clustering import Clustering
from siftstream.graph.engine.graph import Graph
from siftstream.graph.engine.kinds import LINK, RINGS, SAMPLED
from siftstream.graph.engine.options import Options
from siftstream.graph.engine.pipeline import run
from siftstream.graph.labels import LABELS, gather_labels
from siftstream.kernels.spans import number_spans

_LISTED_CLUSTERS = 1000
_LISTED_BYTES = 700_000
_LISTED_COMMON_LINKS = 20


def recluster(job: Job, options: Options, rings: bool) -> Result:
    labels = gather_labels(job)
    if rings and job.collection == RINGS:
        result, summary = _find_rings(job, options.seed)
    else:
        result = _cluster(job, replace(graph_of(job), captions=labels), options)
        summary = result.summary(_LISTED_CLUSTERS)
    for cluster in summary["clusters"] if labels else ():
        cluster["labels"] = {node: labels[node] for node in cluster["central"] if node in labels}
    sizes = np.cumsum([len(orjson.dumps(cluster)) for cluster in summary["clusters"]])
    del summary["clusters"][np.searchsorted(sizes, _LISTED_BYTES) :]
    attachments = {"clustering": storage.dump(result), "svg": drawing.svg(result)}
    attachments[LABELS] = orjson.dumps(labels)
    return Result(summary, result.assignments(), attachments)


def graph_of(job: Job) -> Graph:
    text = np.frombuffer(SEPARATOR.join([*job.ids, ""]).encode(), np.uint8)
    ends = np.flatnonzero(text == ord(SEPARATOR))
    nodes, names = number_spans(text, np.append(0, ends[:-1] + 1), ends, SEPARATOR.encode())
    weights = np.frombuffer(b"".join(job.payloads), WEIGHT.format)
    return Graph.from_numbered(names.decode().split(SEPARATOR), nodes, weights)


def _cluster(job: Job, graph: Graph, options: Options, cautious: bool = False) -> Clustering:
    stored = job.attachments.get("clustering")
    return run(graph, options, storage.load(stored) if stored else None, cautious)


def _find_rings(job: Job, seed: int) -> tuple[Clustering, dict[str, Any]]:
    from siftstream.graph.engine.rings import describe_ring, ring_graph

    graph, common = ring_graph(graph_of(job))
    result = _cluster(job, graph, Options(seed=seed), cautious=True)
    summary = result.summary(_LISTED_CLUSTERS)
    for ring, members in zip(
        summary["clusters"], result.ranked_members(_LISTED_CLUSTERS), strict=True
    ):
        ring |= describe_ring(graph.names[node] for node in members)
    summary["clusters"] = [ring for ring in summary["clusters"] if ring["sender_count"] > 1]
    summary["common_links"] = [name.removeprefix(LINK) for name in common[:_LISTED_COMMON_LINKS]]
    summary[SAMPLED] = any(SAMPLED in metadata_fields(each) for each in set(job.metadata))
    return result, summary
