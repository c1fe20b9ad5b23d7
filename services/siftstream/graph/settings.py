"""The graph lane's flags for `serve`."""

from dataclasses import dataclass

from siftstream.graph.engine.options import ObjectiveName
from siftstream.program.settings import setting


@dataclass(frozen=True)
class Settings:
    graph_interval: float = setting(60, "Seconds from a graph's change to its next run.", min=0.1)
    graph_timeout: float = setting(900, "Seconds after which a graph's run is stopped.", min=1)
    graph_window_seconds: float = setting(0, "Drop edges older than this; 0 keeps all.", min=0)
    graph_window_items: int = setting(0, "Keep only this many edges a graph; 0 keeps all.", min=0)
    graph_objective: ObjectiveName = setting("evidence", "What makes one clustering the best.")
    graph_seed: int = setting(0, "The same seed gives the same clusters.", min=0)
    graph_rings: bool = setting(True, "Find spam rings among the senders of spam.")
    graph_rings_seconds: float = setting(86_400, "How long a spam sender's ties last.", min=1)
    graph_rings_items: int = setting(200_000, "The most ties that spam rings are made of.", min=1)
    graph_rings_rate: float = setting(
        500, "Spam messages a second that a worker reads for rings; it samples any more.", min=1
    )
