"""The document lane's flags for `serve`."""

from dataclasses import dataclass
from typing import Any

from siftstream.docs.engine.options import MAX_CLUSTERS, MethodName
from siftstream.program.settings import setting


@dataclass(frozen=True)
class Settings:
    docs_interval: float = setting(60, "Seconds from a change to the next clustering.", min=0.1)
    docs_timeout: float = setting(900, "Seconds after which a clustering is given up.", min=0.1)
    docs_clusters: int | None = setting(
        None, "Clusters in each collection. Without it, they are found.", min=1, max=MAX_CLUSTERS
    )
    docs_method: MethodName = setting("default", "How documents are clustered.")
    docs_language: str = setting("auto", "The documents' language, such as en or id.")
    docs_seed: int = setting(0, "The same seed gives the same clusters.", min=0)
    docs_window_seconds: float = setting(0, "Drop older documents. 0 keeps them all.", min=0)
    docs_window_items: int = setting(
        0, "Keep this many of a collection's newest documents. 0 keeps them all.", min=0
    )
    docs_campaigns: bool = setting(True, "Group recent spam into campaigns.")
    docs_campaign_seconds: float = setting(
        24 * 3600, "How long spam counts towards campaigns.", min=1
    )
    docs_campaign_items: int = setting(
        50_000, "The most spam messages held for campaigns.", min=2, max=200_000
    )

    def cluster_options(self) -> dict[str, Any]:
        return {
            "clusters": self.docs_clusters,
            "method": self.docs_method,
            "language": self.docs_language,
            "seed": self.docs_seed,
        }
