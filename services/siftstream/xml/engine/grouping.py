"""Clusters of documents whose history nobody needs."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from siftstream.errors import UserError
from siftstream.records.frames import is_frame
from siftstream.xml.engine.clusters import Clusters
from siftstream.xml.engine.document import checked
from siftstream.xml.engine.features import Bag
from siftstream.xml.engine.profiles import DEFAULT_LEVEL, DEFAULT_PROFILE, is_by_content
from siftstream.xml.engine.source import BadXml


def cluster(
    documents: Mapping[Any, bytes | str] | Iterable[bytes | str],
    profile: str = DEFAULT_PROFILE,
    level: float = DEFAULT_LEVEL,
) -> dict[Any, int]:
    """Each document's cluster, numbered from 1 for the largest. A list's ids are its places."""
    by_content, bags = is_by_content(profile), {}
    if isinstance(documents, str | bytes) or is_frame(documents):
        raise UserError("give the documents as a dictionary by id, a list or one column")
    # A pandas column has `items` too.
    for name, xml in documents.items() if hasattr(documents, "items") else enumerate(documents):
        if not isinstance(xml, str | bytes):
            raise UserError(f"{name}: {xml!r:.40} is neither text nor bytes")
        try:
            bags[name] = checked(xml).bag(by_content)
        except BadXml as error:
            raise BadXml(error.cause, f"{name}: {error}") from None
    return cluster_bags(bags, level)


def cluster_bags(bags: Mapping[Any, Bag], level: float) -> dict[Any, int]:
    clusters = Clusters(level, bags.items())
    found = {name: clusters.of(name) for name in bags}
    ranked = Counter(found.values()).most_common()
    numbers = {cluster: number for number, (cluster, _) in enumerate(ranked, 1)}
    return {name: numbers[cluster] for name, cluster in found.items()}
