"""What a user may choose about a clustering. Light, since the command line imports it."""

import os
from dataclasses import dataclass
from typing import Literal, get_args

from siftstream.errors import UserError

MethodName = Literal["default", "paper"]
Link = Literal["single", "complete", "average"]
MAX_CLUSTERS = 256


@dataclass(frozen=True, kw_only=True)
class Options:
    """None leaves the choice to the method."""

    clusters: int | None = None
    method: MethodName = "default"
    language: str = "auto"
    link: Link | None = None
    fuzzy: bool | None = None
    lower_cutoff: bool | None = None
    seed: int = 0
    # The result does not depend on it.
    threads: int = min(4, os.cpu_count() or 1)

    def __post_init__(self) -> None:
        if self.clusters is not None and not 1 <= self.clusters <= MAX_CLUSTERS:
            raise UserError(f"the number of clusters must be from 1 to {MAX_CLUSTERS}")
        if self.method not in get_args(MethodName):
            raise UserError(f"the method must be default or paper, not {self.method!r}")
        if self.link is not None and self.link not in get_args(Link):
            raise UserError(f"the link must be single, complete or average, not {self.link!r}")
        if self.threads < 1:
            raise UserError("at least one thread is needed")
        if self.seed < 0:
            raise UserError("the seed must not be negative")

    @property
    def uses_sugeno_step(self) -> bool:
        return self.method == "paper" if self.fuzzy is None else self.fuzzy

    @property
    def uses_lower_cutoff(self) -> bool:
        return self.method == "paper" if self.lower_cutoff is None else self.lower_cutoff
