"""What a run on a collection of documents leaves for the next, besides the model."""

from typing import Any

import msgspec
import numpy as np

from siftstream.collections import stored
from siftstream.docs.engine.history import History
from siftstream.formats.packing import array_bytes, array_of

_MEMORY = "memory"
# A checksum of each text that the run clustered. Release 0.1.0 left only these.
_CLUSTERED = "clustered"


class Memory(msgspec.Struct):
    # Those that the run was made with.
    options: dict[str, Any] = {}
    # When each cluster that is still marked new was found, in seconds.
    appeared: dict[int, float] = {}
    surging: list[int] = []
    clusters: bytes = b""
    arrivals: bytes = b""
    emerged: dict[int, int] = {}


def recall(attachments: dict[str, bytes]) -> tuple[Memory, History]:
    checksums = array_of(attachments.get(_CLUSTERED, b""), np.uint32)
    if _MEMORY not in attachments:
        return Memory(), History(checksums, np.full(len(checksums), -1), np.zeros(len(checksums)))
    memory = stored.unpack(attachments[_MEMORY], Memory)
    clusters, arrivals = array_of(memory.clusters, np.int32), array_of(memory.arrivals, np.int32)
    return memory, History(checksums, clusters, arrivals, memory.emerged)


def attachments_of(memory: Memory, history: History) -> dict[str, bytes]:
    whole = msgspec.structs.replace(
        memory,
        clusters=array_bytes(history.clusters, np.int32),
        arrivals=array_bytes(history.arrivals, np.int32),
        emerged=history.emerged,
    )
    return {_MEMORY: stored.pack(whole), _CLUSTERED: array_bytes(history.checksums, np.uint32)}
