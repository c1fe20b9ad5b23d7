"""Clusters of documents whose history nobody needs."""

from collections import Counter
from collections.abc import Mapping

from siftstream.xml.engine.clusters import Clusters
from siftstream.xml.engine.document import checked
from siftstream.xml.engine.features import Bag
from siftstream.xml.engine.profiles import DEFAULT_LEVEL, DEFAULT_PROFILE, is_by_content
from siftstream.xml.engine.source import BadXml


def cluster(
    documents: Mapping[str, bytes | str],
    profile: str = DEFAULT_PROFILE,
    level: float = DEFAULT_LEVEL,
) -> dict[str, int]:
    """Each document's cluster, numbered from 1 for the largest."""
    by_content, bags = is_by_content(profile), {}
    for name, xml in documents.items():
        try:
            bags[name] = checked(xml).bag(by_content)
        except BadXml as error:
            raise BadXml(error.cause, f"{name}: {error}") from None
    return cluster_bags(bags, level)


def cluster_bags(bags: Mapping[str, Bag], level: float) -> dict[str, int]:
    clusters = Clusters(level, bags.items())
    found = {name: clusters.of(name) for name in bags}
    ranked = Counter(found.values()).most_common()
    numbers = {cluster: number for number, (cluster, _) in enumerate(ranked, 1)}
    return {name: numbers[cluster] for name, cluster in found.items()}
