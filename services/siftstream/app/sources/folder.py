"""What has changed in a folder since its files were sent."""

import hashlib
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from siftstream.app.sending import check_collection, in_collection
from siftstream.docs import reading as docs
from siftstream.docs.topics import DOCS_INBOUND
from siftstream.errors import UserError
from siftstream.formats import Format
from siftstream.kafka.topics import Topic
from siftstream.program.terminal import note
from siftstream.records.files import files_in, name_of
from siftstream.records.options import Reading
from siftstream.runtime.records import DEFAULT_COLLECTION, json_value
from siftstream.xml import reading as xml
from siftstream.xml.topics import XML_VERSIONS

_FORMAT = Format("watched-file", 1)
_READERS = {DOCS_INBOUND: docs.folder_record, XML_VERSIONS: xml.folder_record}


class Stamp(NamedTuple):
    """A file has changed if this has."""

    size: int
    modified: int
    status_changed: int

    def sealed(self, device: int | None) -> bytes:
        return _FORMAT.seal(json_value([device, *self]))

    @classmethod
    def unsealed(cls, stored: bytes) -> tuple[int, "Stamp"]:
        device, *parts = msgspec.json.decode(_FORMAT.unseal(stored))
        return device, cls(*parts)


class Change(NamedTuple):
    name: str
    # None once the file is gone.
    stamp: Stamp | None
    # None for a file that is skipped.
    value: bytes | None


class Folder:
    def __init__(self, topic: Topic, folder: Path, reading: Reading, collection: str | None):
        if topic not in _READERS:
            raise UserError(f"--watch is for {' and '.join(each.name for each in _READERS)}")
        if not folder.is_dir():
            raise UserError(f"--watch needs a folder, and {folder} is none")
        self.topic, self.path, self._reading = topic, folder.absolute(), reading
        self.collection = DEFAULT_COLLECTION if collection is None else collection
        check_collection(topic, self.collection)
        identity = json_value([topic.name, self.collection, name_of(folder.resolve())])
        self.id = hashlib.blake2b(identity, digest_size=10).hexdigest()
        # What goes before the names of its files, to make their ids.
        self.prefix = ""
        self.sent: dict[str, Stamp] = {}
        self._seen: dict[str, Stamp] = {}
        self._skipped: dict[str, Stamp] = {}
        self.look_seconds = 0.0
        # The file system that the files were last seen on.
        self.device: int | None = None
        self._is_away = False

    def changes(self, max_bytes: int) -> Iterator[Change]:
        """Those that two looks in a row agree on, since a file may be in the midst of a save."""
        started = time.thread_time()
        try:
            device, paths = self.path.stat().st_dev, list(files_in(self.path))
        except OSError:
            device, paths = None, []
        # Where a share is not mounted, its folder is empty and on another file system.
        was_away, self._is_away = (
            self._is_away,
            bool(not paths and self.sent and device != self.device),
        )
        if self._is_away:
            if not was_away:
                note(f"{self.path} is gone or not mounted; waiting for it.")
            return
        self.device = device
        found = {name_of(path.relative_to(self.path)): path for path in paths}
        before, self._seen = self._seen, {n: s for n, p in found.items() if (s := _stamp(p))}
        self.look_seconds = time.thread_time() - started
        for name, stamp in self._seen.items():
            if stamp == before.get(name) and stamp != self.sent.get(name):
                try:
                    yield Change(
                        name,
                        stamp,
                        self._read(
                            found[name], max_bytes - len(f"{self.prefix * 2}{name}".encode())
                        ),
                    )
                except UserError as error:
                    if self._skipped.get(name) != stamp:
                        note(f"Skipped a file: {str(error)!r}")
                    # A failing disk or share may recover while the file stays the same.
                    if isinstance(error.__cause__, OSError) and error.__cause__.errno:
                        self._skipped[name] = stamp
                    else:
                        yield Change(name, stamp, None)
        for name in sorted(self.sent.keys() - self._seen.keys() - before.keys()):
            if self._is_gone(name):
                deletion = json_value({"id": name, "collection": self.collection, "deleted": True})
                yield Change(name, None, deletion)

    def remember(self, sent: Iterable[Change]) -> None:
        for name, stamp, _ in sent:
            if stamp:
                self.sent[name] = stamp
            else:
                self.sent.pop(name, None)

    def _read(self, path: Path, max_bytes: int) -> bytes:
        value = _READERS[self.topic](self.path, path, self._reading)
        if len(value := in_collection(value, self.collection)) > max_bytes:
            raise UserError(f"{path} is too large for {self.topic.name}")
        return value

    def _is_gone(self, name: str) -> bool:
        """A file in a folder that cannot be listed just now is not."""
        try:
            return self.path.is_dir() and not (self.path / name).is_file()
        except OSError:
            return False


def _stamp(path: Path) -> Stamp | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return Stamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns)
