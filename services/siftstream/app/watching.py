"""`send --watch`: keeps a collection equal to a folder.

What has been sent is listed on a topic, in the transaction that sends it. So a later start, also
from another machine, knows what has changed or gone meanwhile.
"""

import asyncio
import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from siftstream.app.sending import check_collection, in_collection
from siftstream.docs import reading as docs
from siftstream.docs.topics import DOCS_INBOUND
from siftstream.errors import Unavailable, UserError
from siftstream.formats import Format
from siftstream.kafka.catalog import Catalog, ensure_topics
from siftstream.kafka.connection import FENCED, OUTAGES, Producer, open_producer
from siftstream.kafka.reader import Reader
from siftstream.kafka.records import KeyValue
from siftstream.kafka.topics import MIB, Topic, shared_topic
from siftstream.kafka.writer import FRAMING_BYTES, by_key, deliver, encode, transaction
from siftstream.program.settings import KafkaSettings
from siftstream.program.terminal import note
from siftstream.records.files import files_in, name_of
from siftstream.records.options import Reading
from siftstream.runtime.records import DEFAULT_COLLECTION, json_value
from siftstream.xml import reading as xml
from siftstream.xml.topics import XML_VERSIONS

SENT, _FORMAT = shared_topic("watch"), Format("watched-file", 1)
_READERS = {DOCS_INBOUND: docs.folder_record, XML_VERSIONS: xml.folder_record}
_POLL_SECONDS, _RETRY_SECONDS = 1, 2
_TRANSACTION_FILES, _TRANSACTION_BYTES = 500, 4 * MIB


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


class _Change(NamedTuple):
    name: str
    # None once the file is gone.
    stamp: Stamp | None
    # None for a file that is skipped.
    value: bytes | None


class Watcher:
    def __init__(self, topic: Topic, folder: Path, reading: Reading, collection: str | None):
        if topic not in _READERS:
            raise UserError(f"--watch is for {' and '.join(each.name for each in _READERS)}")
        if not folder.is_dir():
            raise UserError(f"--watch needs a folder, and {folder} is none")
        self._topic, self._folder, self._reading = topic, folder.absolute(), reading
        self._collection = DEFAULT_COLLECTION if collection is None else collection
        check_collection(topic, self._collection)
        identity = json_value([topic.name, self._collection, name_of(folder.resolve())])
        self._id = hashlib.blake2b(identity, digest_size=10).hexdigest()
        self._sent: dict[str, Stamp] = {}
        self._seen: dict[str, Stamp] = {}
        # The file system that the files were last seen on.
        self._device: int | None = None
        self._remark = ""

    async def run(self, kafka: KafkaSettings) -> None:
        """Until cancelled. Kafka must be there at the start; later outages are waited out."""
        catalog = await ensure_topics(kafka, [self._topic, SENT])
        while True:
            try:
                async with open_producer(kafka, f"siftstream-watch-{self._id}") as producer:
                    await self._load(producer, catalog)
                    await self._follow(producer, catalog)
            except FENCED:
                raise UserError(f"another `send --watch` has taken over {self._folder}") from None
            except OUTAGES:
                self._say("Kafka does not answer; waiting for it.")
            await asyncio.sleep(_RETRY_SECONDS)
            with suppress(*OUTAGES, Unavailable):
                catalog = await ensure_topics(kafka, [self._topic, SENT])

    async def _load(self, producer: Producer, catalog: Catalog) -> None:
        self._sent, start = {}, f"{self._id}/".encode()
        async for records in Reader(producer.client, catalog[SENT].partition(0), 0).to_end():
            for record in records:
                if record.key and record.key.startswith(start):
                    name = record.key.removeprefix(start).decode()
                    self._sent.pop(name, None)
                    if record.value:
                        self._device, self._sent[name] = Stamp.unsealed(record.value)

    async def _follow(self, producer: Producer, catalog: Catalog) -> None:
        self._say(f"Watching {self._folder}.")
        limit = catalog[self._topic].max_bytes - FRAMING_BYTES
        while True:
            pieces = _in_pieces(self.changes(limit))
            # Reading may take long, and the connections need the loop meanwhile.
            while piece := await asyncio.to_thread(next, pieces, None):
                await self._commit(producer, catalog, piece)
            await asyncio.sleep(_POLL_SECONDS)

    def changes(self, max_bytes: int) -> Iterator[_Change]:
        """Those that two looks in a row agree on, since a file may be in the midst of a save."""
        try:
            device, paths = self._folder.stat().st_dev, list(files_in(self._folder))
        except OSError:
            device, paths = None, []
        # Where a share is not mounted, its folder is empty and on another file system.
        if not paths and self._sent and device != self._device:
            self._say(f"{self._folder} is gone or not mounted; waiting for it.")
            return
        self._device = device
        found = {name_of(path.relative_to(self._folder)): path for path in paths}
        before, self._seen = self._seen, {n: s for n, p in found.items() if (s := _stamp(p))}
        for name, stamp in self._seen.items():
            if stamp == before.get(name) and stamp != self._sent.get(name):
                yield _Change(name, stamp, self._read(found[name], max_bytes - len(name.encode())))
        for name in sorted(self._sent.keys() - self._seen.keys() - before.keys()):
            if self._is_gone(name):
                deletion = json_value({"id": name, "collection": self._collection, "deleted": True})
                yield _Change(name, None, deletion)

    def remember(self, sent: Iterable[_Change]) -> None:
        for name, stamp, _ in sent:
            if stamp:
                self._sent[name] = stamp
            else:
                del self._sent[name]

    def _read(self, path: Path, max_bytes: int) -> bytes | None:
        try:
            value = _READERS[self._topic](self._folder, path, self._reading)
            if len(value := in_collection(value, self._collection)) > max_bytes:
                raise UserError(f"{path} is too large for {self._topic.name}")
        except UserError as error:
            note(f"Skipped a file: {str(error)!r}")
            return None
        return value

    def _is_gone(self, name: str) -> bool:
        """A file in a folder that cannot be listed just now is not."""
        try:
            return self._folder.is_dir() and not (self._folder / name).is_file()
        except OSError:
            return False

    async def _commit(self, producer: Producer, catalog: Catalog, piece: list[_Change]) -> None:
        records: list[KeyValue] = [(c.name.encode(), c.value) for c in piece if c.value]
        stamps: list[KeyValue] = [
            (
                f"{self._id}/{name}".encode(),
                stamp and stamp.sealed(self._device),
            )
            for name, stamp, _ in piece
        ]
        batches = {
            partition: list(encode(outgoing, catalog[topic]))
            for topic, written in ((self._topic, records), (SENT, stamps))
            for partition, outgoing in by_key(catalog[topic], written).items()
        }
        async with transaction(producer):
            await deliver(producer, batches)
        self.remember(piece)
        deletions, self._remark = sum(change.stamp is None for change in piece), ""
        note(f"Sent {len(records) - deletions:,} files and {deletions:,} deletions.")

    def _say(self, remark: str) -> None:
        if remark != self._remark:
            note(remark)
        self._remark = remark


def _stamp(path: Path) -> Stamp | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return Stamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _in_pieces(changes: Iterable[_Change]) -> Iterator[list[_Change]]:
    piece, size = [], 0
    for change in changes:
        piece.append(change)
        size += len(change.value or b"")
        if len(piece) == _TRANSACTION_FILES or size > _TRANSACTION_BYTES:
            yield piece
            piece, size = [], 0
    if piece:
        yield piece
