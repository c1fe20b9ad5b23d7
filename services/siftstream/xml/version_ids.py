"""Gives the versions in a file the ids by which the service knows them if they come again."""

from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import blake2b

import msgspec

from siftstream.xml.engine.version import Version


def with_version_ids(versions: Sequence[Version], saved: float) -> Iterator[Version]:
    """`versions` are all those of one file, which was last written at the time `saved`.

    The same file gives the same ids, also after it has grown. A return to an earlier text does not.
    """
    totals = Counter((version.collection, version.id) for version in versions)
    latest: dict[tuple[str, str], str] = {}
    deletions: dict[tuple[str, str], str] = {}
    occurrences = Counter[str]()
    for version in versions:
        document = version.collection, version.id
        # What follows a deletion must never pass for a version that the deletion erased.
        name = _digest(version, deletions.get(document))
        if version.time is not None or version.version is not None:
            occurrences[name] += 1
            name = _digest(name, occurrences[name])
        elif totals[document] > 1:
            name = _digest(name, latest.get(document))
        else:
            # A snapshot that is saved anew with an earlier text has really gone back to it.
            name = _digest(name, saved)
        # A deletion with an id keeps the ids before it, and so would bar other files' versions.
        is_bare_deletion = version.xml is None and document not in latest
        latest[document] = name
        if version.xml is None:
            deletions[document] = name
        yield (
            version if version.version_id or is_bare_deletion else version._replace(version_id=name)
        )


def _digest(*parts: object) -> str:
    return blake2b(msgspec.msgpack.encode(parts), digest_size=12).hexdigest()
