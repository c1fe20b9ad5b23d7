"""The version ids that each document has taken, so that a file can be sent again."""

from collections import defaultdict
from hashlib import blake2b

from siftstream.runtime import Output
from siftstream.xml import state
from siftstream.xml.engine.version import Version


class Seen:
    """Holds only hashes, since ids may outlast their document."""

    def __init__(self, stored: dict[bytes, bytes]) -> None:
        self._ids: defaultdict[str, dict[bytes, set[bytes]]] = defaultdict(dict)
        for collection, document, version_id in state.read(stored, state.SEEN, None):
            self._ids[collection].setdefault(document, set()).add(version_id)

    def __contains__(self, version: Version) -> bool:
        if version.version_id is None or version.collection not in self._ids:
            return False
        taken = self._ids[version.collection].get(_digest(version.id), ())
        return _digest(version.version_id) in taken

    def add(self, version: Version, out: Output) -> None:
        """A deletion without an id forgets the document's, so that its file can bring it back."""
        if version.version_id is not None:
            document, version_id = _digest(version.id), _digest(version.version_id)
            self._ids[version.collection].setdefault(document, set()).add(version_id)
            out.put(state.key(state.SEEN, version.collection, document, version_id), _PRESENT)
        elif version.xml is None and version.collection in self._ids:
            self._forget(version.collection, _digest(version.id), out)

    def drop(self, collection: str, out: Output) -> None:
        for document in list(self._ids[collection]):
            self._forget(collection, document, out)
        del self._ids[collection]

    def _forget(self, collection: str, document: bytes, out: Output) -> None:
        for version_id in self._ids[collection].pop(document, ()):
            out.put(state.key(state.SEEN, collection, document, version_id), None)


_PRESENT = state.value(None)


def _digest(name: str) -> bytes:
    return blake2b(name.encode(), digest_size=10).digest()
