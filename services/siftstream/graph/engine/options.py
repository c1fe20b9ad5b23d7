"""The choices that a run takes. Light enough for the command line to import."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

from siftstream.errors import UserError

MethodName = Literal["default", "paper"]
ObjectiveName = Literal["evidence", "modularity"]
OptimiserName = Literal["bat", "pso", "aco", "de"]

MOST_PAPER_CLUSTERS = 100


@dataclass(frozen=True)
class Options:
    method: MethodName = "default"
    objective: ObjectiveName = "evidence"
    optimiser: OptimiserName = "bat"
    resolution: float = 1.0
    clusters: int | None = None
    dimensions: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        kinds = {"method": MethodName, "objective": ObjectiveName, "optimiser": OptimiserName}
        for name, kind in kinds.items():
            if getattr(self, name) not in get_args(kind):
                raise UserError(f"{name} must be one of {', '.join(get_args(kind))}")
        if self.method == "paper" and self.objective == "modularity":
            raise UserError("the paper's method minimises the Davies-Bouldin index, not modularity")
        if self.method != "paper" and (self.clusters, self.dimensions) != (None, None):
            raise UserError("clusters and dimensions can be set only with the paper's method")
        if self.clusters is not None and not 2 <= self.clusters <= MOST_PAPER_CLUSTERS:
            raise UserError(f"clusters must be from 2 to {MOST_PAPER_CLUSTERS}")
        if self.dimensions not in (None, 2, 3):
            raise UserError("dimensions must be 2 or 3")
        if not 0 < self.resolution < math.inf:
            raise UserError("resolution must be above 0")
        if self.resolution != 1 and self.objective != "modularity":
            raise UserError("resolution can be set only with the modularity objective")
