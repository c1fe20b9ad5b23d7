"""The envelope of stored binary files: what it is, its format version, and a checksum."""

import re
import zlib
from dataclasses import dataclass

from siftstream.errors import UserError


@dataclass(frozen=True)
class Format:
    """`siftstream <kind> <version> <crc32>`, a line feed, then the payload."""

    kind: str
    version: int

    def seal(self, payload: bytes) -> bytes:
        return (
            f"siftstream {self.kind} {self.version} {zlib.crc32(payload):08x}\n".encode() + payload
        )

    def unseal(self, content: bytes) -> bytes:
        """The payload, of this version or an older one; `version_of` tells which."""
        head = self._head(content)
        payload = content[head.end() :]
        if zlib.crc32(payload) != int(head[3], 16):
            raise UserError(f"the {self.kind} file is damaged: its checksum does not match")
        return payload

    def version_of(self, content: bytes) -> int:
        return int(self._head(content)[2])

    def check_version(self, version: int) -> int:
        """Returns a version that this release reads: every one up to its own."""
        if not 1 <= version <= self.version:
            raise UserError(
                f"{self.kind} format {version} is unknown to this release, which reads "
                f"up to format {self.version}; upgrade siftstream"
            )
        return version

    def _head(self, content: bytes) -> re.Match[bytes]:
        head = re.match(rb"siftstream ([\w-]+) (\d{1,6}) ([0-9a-f]{8})\n", content)
        if not head or head[1].decode() != self.kind:
            raise UserError(f"this is not a siftstream {self.kind} file")
        self.check_version(int(head[2]))
        return head
