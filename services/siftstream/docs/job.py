"""One scheduled run on a collection. This is all that the child process imports."""

import zlib
from dataclasses import replace
from typing import Any

import numpy as np

from siftstream.collections.job import Job, Result
from siftstream.docs.campaigns import job as campaign_job
from siftstream.docs.topics import CAMPAIGNS

MODEL, DENDROGRAM, TOPIC_MAP = "model", "dendrogram.svg", "map.svg"
# A checksum of each text that the last run clustered.
_CLUSTERED = "clustered"


def run(options: dict[str, Any], job: Job) -> Result:
    return campaign_job.run(job) if job.collection == CAMPAIGNS else _topics(job, options)


def _topics(job: Job, options: dict[str, Any]) -> Result:
    from siftstream.docs.engine.clustering import cluster
    from siftstream.docs.engine.pictures import dendrogram, topic_map

    chosen = {name: value for name, value in job.settings.items() if name in options}
    # One thread, so that the other cores stay with the streams.
    found = cluster(job.payloads, threads=1, **options | chosen)
    checksums = np.array(list(map(zlib.crc32, job.payloads)), "<u4")
    clustered = np.isin(checksums, np.frombuffer(job.attachments.get(_CLUSTERED, b""), "<u4"))
    carriers = replace(job, members=_id_carriers(job, clustered.tolist()))
    found = found.renumbered(carriers.cluster_ids(job.ids, found.labels))
    summary = {
        "kind": "topics",
        "language": found.language,
        "method": found.options.method,
        "clusters": found.summary(job.ids, job.payloads),
    }
    attachments = {
        MODEL: found.model.to_bytes(),
        _CLUSTERED: checksums.tobytes(),
        DENDROGRAM: dendrogram(found).encode(),
        TOPIC_MAP: topic_map(found).encode(),
    }
    return Result(summary, dict(zip(job.ids, found.labels, strict=True)), attachments)


def _id_carriers(job: Job, clustered: list[bool]) -> dict[str, int]:
    """The members that pass a cluster's id on: those that the last run put there, if any remain.

    Documents on a new topic are placed in some old cluster, and must not make off with its id.
    """
    confirmed = {member for member, was in zip(job.ids, clustered, strict=True) if was}
    living = {job.members.get(member) for member in confirmed}
    return {m: c for m, c in job.members.items() if m in confirmed or c not in living}
