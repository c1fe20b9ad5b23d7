"""Topic clusters of documents, and campaigns among spam: `cluster(texts).labels`."""

from typing import TYPE_CHECKING

from siftstream.program.lazy import lazy_exports

if TYPE_CHECKING:
    from siftstream.docs.engine.campaigns import Spam, find_campaigns
    from siftstream.docs.engine.clustering import Clustering, cluster
    from siftstream.docs.engine.model import Model
    from siftstream.docs.engine.pictures import dendrogram, topic_map
    from siftstream.docs.engine.scores import evaluate
    from siftstream.docs.engine.trends import trends
    from siftstream.docs.finding import DocumentIndex
    from siftstream.docs.reading import Document, read_documents

__all__ = [
    "Clustering",
    "Document",
    "DocumentIndex",
    "Model",
    "Spam",
    "cluster",
    "dendrogram",
    "evaluate",
    "find_campaigns",
    "read_documents",
    "topic_map",
    "trends",
]
__getattr__ = lazy_exports(
    __name__,
    Clustering=".engine.clustering",
    Document=".reading",
    DocumentIndex=".finding",
    Model=".engine.model",
    Spam=".engine.campaigns",
    cluster=".engine.clustering",
    dendrogram=".engine.pictures",
    evaluate=".engine.scores",
    find_campaigns=".engine.campaigns",
    read_documents=".reading",
    topic_map=".engine.pictures",
    trends=".engine.trends",
)
