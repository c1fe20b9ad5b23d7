"""Whether a topic is noticed while it is small, and whether more of the same raises none."""

from collections import defaultdict
from statistics import mean

from benchmarks.docs import corpora
from benchmarks.report import table
from siftstream import docs

KNOWN, ARRIVING, TOPICS_TRIED = 300, 40, 3


def run(data, names=corpora.NAMES):
    rows = []
    for name in names:
        topics = defaultdict(list)
        for text, label in zip(*corpora.load(data, name), strict=True):
            topics[label].append(text)
        tried = sorted(topics)[:: max(1, len(topics) // TOPICS_TRIED)][:TOPICS_TRIED]
        scores, false_alarms, lost = zip(*(trial(topics, new) for new in tried), strict=True)
        rows.append(
            {
                "corpus": name,
                "F of each topic": ", ".join(f"{score:.2f}" for score in scores),
                "mean F": mean(scores),
                "false alarms": sum(false_alarms),
                "ids lost": sum(lost),
            }
        )
    table(f"{ARRIVING} documents of a new topic among {ARRIVING} more of each known one", rows)


def trial(topics, new):
    """The F of the best cluster that is marked new; then, in that run and in one without the new
    topic, how many other clusters are marked, and how many earlier ids are gone."""
    old, more = [], []
    for texts in (texts for label, texts in topics.items() if label != new):
        # A topic with few documents gives the same share of them.
        arriving = min(ARRIVING, len(texts) * ARRIVING // (KNOWN + ARRIVING))
        more += texts[:arriving]
        old += texts[arriving:][:KNOWN]
    before = docs.cluster(old)
    found = docs.cluster(topics[new][:ARRIVING] + more + old, after=before)
    same = docs.cluster(more + old, after=before)
    scores = [
        2 * found.labels[:ARRIVING].count(cluster.id) / (ARRIVING + cluster.size)
        for cluster in found.clusters
        if cluster.new
    ]
    false_alarms = len(scores[1:]) + sum(cluster.new for cluster in same.clusters)
    lost = sum(len(set(before.labels) - set(later.labels)) for later in (found, same))
    return max(scores, default=0), false_alarms, lost
