"""Keeps a cluster's id for as long as the cluster lives."""

from collections import Counter
from collections.abc import Sequence


def stable_ids(
    labels: Sequence[int], previous: Sequence[int | None], next_id: int
) -> dict[int, int]:
    """Map each new label to a cluster id, given every member's label and its earlier id.

    An id goes to the new cluster that holds most of its members. The rest get ids that were
    never used, from `next_id` on, largest first.

    >>> stable_ids([0, 0, 1, 1, 1], [7, 7, 7, None, None], next_id=9)
    {0: 7, 1: 9}
    """
    overlaps = Counter(zip(labels, previous, strict=True))
    ids: dict[int, int] = {}
    taken = set()
    for (label, earlier), _ in overlaps.most_common():
        if earlier is not None and label not in ids and earlier not in taken:
            ids[label] = earlier
            taken.add(earlier)
    for label, _ in Counter(labels).most_common():
        if label not in ids:
            ids[label] = next_id
            next_id += 1
    return ids
