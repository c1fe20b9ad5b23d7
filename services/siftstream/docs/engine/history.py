"""What one run remembers for the next: each text's cluster, and the run that first saw it."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from siftstream.docs.engine.arrays import Array

_MOST_RECENT_SHARE = 0.7


def checksums_of(texts: Sequence[bytes]) -> Array:
    return np.array(list(map(zlib.crc32, texts)), np.uint32)


@dataclass(frozen=True)
class History:
    """A row for each text."""

    checksums: Array
    # -1 for a text that no run has seen yet.
    clusters: Array
    arrivals: Array
    # The clusters that are too small to be found again, each with the run in which it began.
    emerged: dict[int, int] = field(default_factory=dict)

    @classmethod
    def empty(cls) -> "History":
        return cls(np.zeros(0, np.uint32), np.zeros(0, int), np.zeros(0, int))

    def __getitem__(self, rows: Array) -> "History":
        return History(self.checksums[rows], self.clusters[rows], self.arrivals[rows], self.emerged)

    @property
    def unseen(self) -> Array:
        unseen: Array = self.clusters < 0
        return unseen

    @property
    def in_emerged(self) -> Array:
        return np.isin(self.clusters, list(self.emerged))

    def of(self, texts: Sequence[bytes]) -> "History":
        """The same for these texts, of which the unknown ones arrive now."""
        checksums = checksums_of(texts)
        rows = dict(zip(self.checksums.tolist(), range(len(self.checksums)), strict=True))
        known = [rows.get(checksum, -1) for checksum in checksums.tolist()]
        arrivals = np.append(self.arrivals, self.arrivals.max(initial=-1) + 1)
        return History(
            checksums, np.append(self.clusters, -1)[known], arrivals[known], self.emerged
        )

    def renumbered(self, ids: Array) -> "History":
        emerged = {int(ids[cluster]): run for cluster, run in self.emerged.items()}
        return replace(self, clusters=ids[self.clusters], emerged=emerged)

    def recent_runs(self) -> Iterator[tuple[int, int]]:
        """Runs from which texts may count as recent, each with how many do: twice those of the
        one before. So a topic shows whether it came at once or a text at a time."""
        runs, sizes = np.unique(self.arrivals, return_counts=True)
        last = 0
        for run, count in zip(runs[::-1].tolist(), np.cumsum(sizes[::-1]).tolist(), strict=True):
            if 2 * last <= count <= _MOST_RECENT_SHARE * len(self.arrivals):
                yield run, (last := count)
