"""One scheduled run on the spam in the window."""

import orjson

from siftstream.collections.job import Job, Result
from siftstream.verdicts.culprits import dump_culprits

TEMPLATES, CULPRITS = "model", "culprits"


def run(job: Job) -> Result:
    from siftstream.docs.engine.campaigns import Spam, find_campaigns

    def lasting_ids(places: list[int], labels: list[int]) -> dict[int, int]:
        return job.cluster_ids([job.ids[place] for place in places], labels)

    stored = zip(map(orjson.loads, job.payloads), job.times, strict=True)
    messages = [Spam(text, sender, time, weight) for (text, sender, weight), time in stored]
    found = find_campaigns(messages, job.now, lasting_ids)
    labelled = zip(job.ids, found.labels, strict=True)
    members = {member: campaign for member, campaign in labelled if campaign is not None}
    attachments = {TEMPLATES: found.templates.to_bytes(), CULPRITS: dump_culprits(found.culprits)}
    return Result(found.summary, members, attachments)
