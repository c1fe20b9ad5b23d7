"""Zstandard, with a similar text as its dictionary."""

import zstandard

from siftstream.errors import UserError
from siftstream.xml.engine.source import MAX_TEXT_BYTES

# Many deltas are so short that a frame's constant first bytes would count.
_MAGIC = zstandard.FRAME_HEADER
# A delta has two scripts, and neither is twice as long as a text.
_MOST_BYTES = 4 * MAX_TEXT_BYTES


def squeeze(content: bytes, similar: bytes = b"", level: int = 5) -> bytes:
    return zstandard.ZstdCompressor(level, _dictionary(similar)).compress(content)[len(_MAGIC) :]


def unsqueeze(squeezed: bytes, similar: bytes = b"") -> bytes:
    frame = _MAGIC + squeezed
    try:
        if zstandard.frame_content_size(frame) <= _MOST_BYTES:
            return zstandard.ZstdDecompressor(_dictionary(similar)).decompress(frame)
    except zstandard.ZstdError:
        pass
    raise UserError("the stored data is damaged: it cannot be decompressed")


def _dictionary(similar: bytes) -> zstandard.ZstdCompressionDict | None:
    raw = zstandard.DICT_TYPE_RAWCONTENT
    return zstandard.ZstdCompressionDict(similar, dict_type=raw) if similar else None
