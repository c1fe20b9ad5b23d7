"""Finds a topic while it is small: recent documents that resemble each other and no older ones."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import bdtrc

from siftstream.docs.engine.arrays import Array

SMALLEST_TOPIC = 5
_NEIGHBOURS = 10
# How rarely chance may give a document so many recent neighbours, for a search to start from it.
_SEED_CHANCE = 0.03
_SMALLEST_SEED, _MOST_SEEDS, _ROUNDS = 3, 20, 6
# The share of recent documents around a new topic; a few older ones always resemble it.
_PURITY = 0.75
# At its edge, they need only be so much more frequent than usual.
_RAISED_ODDS = 6
# In units of the log-likelihood ratio.
_LEAST_EVIDENCE = 9
# Of the median member's likeness: a document below this is next in line only by chance.
_STRAY = 0.2


def chance_of(hits: Array, draws: Array, share: Array | float) -> Array:
    """Of at least so many hits."""
    chances: Array = bdtrc(hits - 1, draws, share)
    return chances


class Scan:
    """Looks among documents with these TF-IDF rows and clusters, none of which is a copy."""

    def __init__(self, weights: sparse.csr_array, labels: Array) -> None:
        self._weights, self._labels = weights, labels
        self._mean = weights.sum(0) / len(labels)
        self._taken = np.zeros(len(labels), bool)

    def new_topics(self, neighbours: Array, recent: Array) -> list[Array]:
        """The members of each."""
        topics = []
        for seed in self._seeds(neighbours[:, :_NEIGHBOURS], recent):
            members, evidence = self._grown(seed, recent)
            if evidence >= _LEAST_EVIDENCE and len(members) >= SMALLEST_TOPIC:
                members = self._widened(members, recent)
                self._taken[members] = True
                topics.append(members)
        return topics

    def continued(self, members: Array, recent: Array, unseen: Array) -> Array:
        """The members now of a topic that was found before. `recent` is since it began."""
        members = members[~self._taken[members]]
        if len(members) < SMALLEST_TOPIC:
            return members[:0]
        grown, evidence = self._grown(members, recent)
        if evidence >= _LEAST_EVIDENCE and np.isin(members, grown).mean() > 0.5:
            members = np.union1d(members, self._widened(grown, recent))
        else:
            # Once most documents are younger than the topic, their age tells nothing. One joins
            # from halfway between the least alike members and the most alike others.
            likeness = self._likeness(members)
            likeness_outside = np.quantile(np.append(np.delete(likeness, members), 0), 0.98)
            alike = likeness >= (np.quantile(likeness[members], 0.1) + likeness_outside) / 2
            members = np.union1d(members, np.flatnonzero(alike & unseen & ~self._taken))
        self._taken[members] = True
        return members

    def _widened(self, members: Array, recent: Array) -> Array:
        """Once the topic is certain, a document need only be likelier to belong to it than not."""
        odds = _RAISED_ODDS / (1 / self._usual_share(members, recent) - 1)
        return np.union1d(members, self._grown(members, recent, min(odds / (1 + odds), _PURITY))[0])

    def _grown(self, members: Array, recent: Array, purity: float = _PURITY) -> tuple[Array, float]:
        """Ranks all by likeness to the members, and cuts where the recent ones give out.

        Also gives the evidence that so many recent ones do not lead that ranking by chance.
        """
        members, evidence, free = members[~self._taken[members]], 0.0, np.flatnonzero(~self._taken)
        for _ in range(_ROUNDS):
            if len(members) < 2:
                return members, 0
            likeness = self._likeness(members)
            least = min(_STRAY * np.median(likeness[members]), likeness[members].max())
            near = free[likeness[free] >= least]
            ranked = near[np.argsort(-likeness[near], kind="stable")]
            usual = min(self._usual_share(members, recent), purity)
            odds = np.log(np.array([1 - purity, purity]) / [1 - usual, usual])
            sums = np.cumsum(odds[recent[ranked].astype(int)])
            # The more recent ones there are to choose from, the better a group chance makes.
            leading, evidence = ranked[: sums.argmax() + 1], float(sums.max()) * (1 - usual)
            before, members = members, np.sort(leading[recent[leading]])
            if np.array_equal(before, members):
                break
        return members, evidence

    def _likeness(self, members: Array) -> Array:
        """To the other members, beyond the likeness to just any document."""
        total, others = self._weights[members].sum(0), np.full(len(self._labels), len(members))
        sums = self._weights @ total
        sums[members] -= 1
        others[members] -= 1
        likeness: Array = sums / others - self._weights @ self._mean
        return likeness

    def _usual_share(self, members: Array, recent: Array) -> float:
        """Of recent documents in the rest of the members' clusters, since a known topic that
        surges is not a new one."""
        rest = ~self._taken
        rest[members] = False
        count, overall = self._labels.max() + 1, recent[~self._taken].mean()
        recents, sizes = (np.bincount(self._labels, rest * each, count) for each in (recent, 1))
        shares = (recents + overall) / (sizes + 1)
        return float(np.clip(max(shares[self._labels[members]].mean(), overall), 0.02, _PURITY))

    def _seeds(self, neighbours: Array, recent: Array) -> list[Array]:
        """Linked groups of recent documents whose neighbours are recent too, largest first."""
        known = neighbours >= 0
        recents = (recent[neighbours] & known).sum(1)
        unusual = chance_of(recents, known.sum(1), recent.mean()) < _SEED_CHANCE
        chosen = recent & unusual & ~self._taken
        rows, places = np.nonzero(chosen[:, None] & chosen[neighbours] & known)
        entries = np.ones(len(rows)), (rows, neighbours[rows, places])
        links = sparse.csr_array(entries, shape=(len(recent), len(recent)))
        groups = connected_components(links, directed=False)[1]
        sizes = np.bincount(groups)
        largest = np.argsort(-sizes, kind="stable")[:_MOST_SEEDS]
        return [
            np.flatnonzero(groups == group) for group in largest if sizes[group] >= _SMALLEST_SEED
        ]
