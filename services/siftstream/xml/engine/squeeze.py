"""Zstandard, with a similar text as its dictionary."""

import zstandard

_LEVEL = 5


def _dictionary(similar: bytes) -> zstandard.ZstdCompressionDict | None:
    raw = zstandard.DICT_TYPE_RAWCONTENT
    return zstandard.ZstdCompressionDict(similar, dict_type=raw) if similar else None


def squeeze(content: bytes, similar: bytes = b"", level: int = _LEVEL) -> bytes:
    return zstandard.ZstdCompressor(level, _dictionary(similar)).compress(content)


def unsqueeze(squeezed: bytes, similar: bytes = b"") -> bytes:
    return zstandard.ZstdDecompressor(_dictionary(similar)).decompress(squeezed)
