"""Remembers when documents were deleted, so that a replayed record cannot bring one back."""

from collections import OrderedDict
from hashlib import blake2b

from siftstream.runtime import Output
from siftstream.xml import state
from siftstream.xml.state import Stamp

_REMEMBERED = 100_000


class Deletions:
    def __init__(self, stored: dict[bytes, bytes]) -> None:
        stamps = state.read(stored, state.DELETION, Stamp)
        self._stamps: OrderedDict[bytes, Stamp] = OrderedDict((k[0], v) for k, v in stamps.items())
        self._forgotten: int = state.read(stored, state.FORGOTTEN, int).get((), -(2**63))

    def add(self, collection: str, document: str, stamp: Stamp, out: Output) -> None:
        name = _digest(collection, document)
        self._stamps[name] = stamp
        self._stamps.move_to_end(name)
        out.put(state.key(state.DELETION, name), state.value(stamp))
        if len(self._stamps) > _REMEMBERED:
            name, oldest = self._stamps.popitem(last=False)
            self._forgotten = max(self._forgotten, oldest.timestamp)
            out.put(state.key(state.DELETION, name), None)
            out.put(state.key(state.FORGOTTEN), state.value(self._forgotten))

    def all_before(self, collection: str, document: str, stamp: Stamp) -> bool:
        """Whether the document is sure not to have been deleted since."""
        deletion = self._stamps.get(_digest(collection, document))
        return stamp.follows(deletion) if deletion else stamp.timestamp > self._forgotten


def _digest(collection: str, document: str) -> bytes:
    # The id of a deleted document is erased too.
    return blake2b(state.key(b"", collection, document), digest_size=16).digest()
