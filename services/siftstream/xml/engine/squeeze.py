"""Zstandard, with a similar text as its dictionary."""

import zstandard

# Many deltas are so short that a frame's constant first bytes would count.
_MAGIC = zstandard.FRAME_HEADER


def squeeze(content: bytes, similar: bytes = b"", level: int = 5) -> bytes:
    return zstandard.ZstdCompressor(level, _dictionary(similar)).compress(content)[len(_MAGIC) :]


def unsqueeze(squeezed: bytes, similar: bytes = b"") -> bytes:
    return zstandard.ZstdDecompressor(_dictionary(similar)).decompress(_MAGIC + squeezed)


def unsqueezed_length(squeezed: bytes) -> int:
    return zstandard.frame_content_size(_MAGIC + squeezed[:32])


def _dictionary(similar: bytes) -> zstandard.ZstdCompressionDict | None:
    raw = zstandard.DICT_TYPE_RAWCONTENT
    return zstandard.ZstdCompressionDict(similar, dict_type=raw) if similar else None
