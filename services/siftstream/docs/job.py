"""One scheduled run on a collection. This is all that the child process imports."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from siftstream.collections.job import Job, Result
from siftstream.docs.campaigns import job as campaign_job
from siftstream.docs.topics import CAMPAIGNS

if TYPE_CHECKING:
    from siftstream.docs.engine.arrays import Array
    from siftstream.docs.engine.trends import Trends
    from siftstream.docs.memory import Memory

MODEL, DENDROGRAM, TOPIC_MAP = "model", "dendrogram.svg", "map.svg"
NEW, SURGING = "new", "surging"
_EVENT_FIELDS = "size", "words", "recent", "earlier"
_NEW_FOR_SECONDS = 24 * 3600
_LONGEST_LOAD_SECONDS = 600


def run(options: dict[str, Any], job: Job) -> Result:
    return campaign_job.run(job) if job.collection == CAMPAIGNS else _topics(job, options)


def _topics(job: Job, options: dict[str, Any]) -> Result:
    from siftstream.docs.engine.clustering import cluster
    from siftstream.docs.engine.pictures import dendrogram, topic_map
    from siftstream.docs.engine.trends import trends
    from siftstream.docs.memory import Memory, attachments_of, recall

    options = options | {name: value for name, value in job.settings.items() if name in options}
    before, history = recall(job.attachments)
    after = history if before.options == options else None
    # One thread, so that the other cores stay with the streams.
    found = cluster(job.payloads, after=after, threads=1, **options)
    clustered = np.isin(found.history.checksums, history.checksums)
    carriers = replace(job, members=_id_carriers(job, clustered.tolist()))
    found = found.renumbered(carriers.cluster_ids(job.ids, found.labels))
    over_time = trends(found.labels, job.times, job.now)
    clusters = found.summary(job.ids, job.payloads, over_time)
    may_surge = not _is_one_load(over_time, np.array(job.times)[found.history.arrivals == 0])
    memory = Memory(options)
    events = [
        {"event": event, "cluster": each["id"]} | {name: each[name] for name in _EVENT_FIELDS}
        for each in clusters
        if (event := _mark(each, before, memory, job.now, may_surge))
    ]
    summary = {"kind": "topics", "language": found.language, "method": found.options.method}
    attachments = attachments_of(memory, found.history) | {
        MODEL: found.model.to_bytes(),
        DENDROGRAM: dendrogram(found).encode(),
        TOPIC_MAP: topic_map(found).encode(),
    }
    members = dict(zip(job.ids, found.labels, strict=True))
    return Result(summary | over_time.span() | {"clusters": clusters}, members, attachments, events)


def _is_one_load(trends: "Trends", times_in_first_run: "Array") -> bool:
    """The order within one load, such as of a folder by topic, is no trend."""
    is_brief = trends.until - trends.since < _LONGEST_LOAD_SECONDS
    return is_brief and bool(np.any(times_in_first_run >= trends.until - trends.period_seconds))


def _mark(
    cluster: dict[str, Any], before: "Memory", memory: "Memory", now: float, may_surge: bool
) -> str | None:
    """Settle whether a cluster is `new` or `surging`. Returns which it has just become."""
    number, is_news = cluster["id"], cluster["new"] and cluster["id"] not in before.appeared
    appeared = now if is_news else before.appeared.get(number, 0)
    cluster["new"] = now - appeared < _NEW_FOR_SECONDS
    cluster["surging"] &= may_surge and not cluster["new"] and not cluster["leftover"]
    if cluster["new"]:
        memory.appeared[number] = appeared
    if cluster["surging"]:
        memory.surging.append(number)
        return None if number in before.surging else SURGING
    return NEW if is_news else None


def _id_carriers(job: Job, clustered: list[bool]) -> dict[str, int]:
    """The members that pass a cluster's id on: those that the last run put there, if any remain.

    Documents on a new topic are placed in some old cluster, and must not make off with its id.
    """
    confirmed = {member for member, was in zip(job.ids, clustered, strict=True) if was}
    living = {job.members.get(member) for member in confirmed}
    return {m: c for m, c in job.members.items() if m in confirmed or c not in living}
