"""The second stage: holds the collections of one partition, and stores every change to them."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from math import floor
from typing import Any

from siftstream.collections.base import BaseKeeper
from siftstream.collections.tombstones import Stamp
from siftstream.errors import Refused, UserError
from siftstream.runtime import Forwarded, Output, json_value
from siftstream.xml import metrics, state
from siftstream.xml.arrivals import read_ahead
from siftstream.xml.collection_settings import XmlSettings, defaults
from siftstream.xml.engine import events
from siftstream.xml.engine.candidate import Candidate
from siftstream.xml.engine.ids import Move
from siftstream.xml.engine.profiles import is_by_content
from siftstream.xml.engine.shelf import Item, Shelf
from siftstream.xml.engine.source import BadXml
from siftstream.xml.engine.tracker import Head, Tracker
from siftstream.xml.engine.version import Version
from siftstream.xml.seen import Seen
from siftstream.xml.settings import Settings
from siftstream.xml.state import StoredDocument
from siftstream.xml.topics import HISTORY, XML_CHANGES

# A document's record has the offsets of its latest versions; full pages are written once.
_PAGE = 32
# Memory for a document, and for each byte of its current version, by profile.
_DOCUMENT_BYTES, _BYTES_A_BYTE = 2000, {"structure": 0.75, "content": 1.5}
_SIGNS_OF_DAMAGE = LookupError, OverflowError, RecursionError, SyntaxError, UnicodeError


@dataclass(slots=True)
class Trail:
    """Where a document's records are: the last one that came in, and all of its history."""

    partition: int
    stamp: Stamp
    offsets: "array[int]"


class Keeper(BaseKeeper[Tracker, XmlSettings]):
    def __init__(self, settings: Settings, keepers: set["Keeper"]) -> None:
        super().__init__("xml", defaults(settings), keepers)
        # By the document's serial number.
        self.trails: dict[int, Trail] = {}
        self._shelf, self._seen, self._batch = Shelf(), Seen({}), _Batch()
        self._unloaded_heads: dict[str, dict[str, Head]] = {}

    def load(self, stored: dict[bytes, bytes], /) -> None:
        try:
            self._restore(stored)
        except _SIGNS_OF_DAMAGE as error:
            raise UserError("the XML state is damaged: its records do not fit together") from error

    def _restore(self, stored: dict[bytes, bytes]) -> None:
        items = state.read(stored, state.TEXT, Item)
        self._shelf = Shelf({key: item for (key,), item in items.items()})
        self._seen = Seen(stored)
        pages = state.read(stored, state.OFFSETS, list[int])
        heads: dict[str, dict[str, Head]] = {}
        anchors: dict[str, dict[str, int]] = {}
        documents = state.read(stored, state.DOCUMENT, StoredDocument)
        for serial in sorted(serial for (serial,) in documents):
            kept = documents[serial,]
            heads.setdefault(kept.collection, {})[kept.id] = kept.head(serial)
            trail = self.trails[serial] = Trail(kept.partition, kept.stamp, array("q"))
            for page in range(kept.version // _PAGE):
                trail.offsets.extend(pages[serial, page])
            trail.offsets.extend(kept.offsets)
            if kept.anchor_of:
                anchors.setdefault(kept.collection, {})[kept.id] = kept.anchor_of
        next_ids = state.read(stored, state.COLLECTION, int)
        bases = state.read(stored, state.BASIS, tuple[str, float])
        for name, held in sorted(heads.items(), key=lambda each: len(each[1])):
            size = self._size(name, len(held), sum(head.bytes for head in held.values()))
            if self.admit(name, size):
                known = anchors[name] if bases.get((name,)) == self._basis(name) else ()
                self._tracker(name, held, known).clusters.rename(anchors[name], next_ids[name,])
            else:
                self._unloaded_heads[name] = held

    def apply(self, records: Sequence[Forwarded], out: Output) -> None:
        arrivals = read_ahead(records, lambda name: is_by_content(self.settings_of(name).profile))
        for record, arrival in zip(records, arrivals, strict=True):
            try:
                if isinstance(arrival, Refused):
                    raise arrival
                self._take(record, *arrival, out)
            except BadXml as error:
                out.reject(record, Refused(error.cause, str(error)))
            except Refused as refusal:
                out.reject(record, refusal)
            self._batch.touched.setdefault(record.route, set())

    def reconfigure(self, name: str, out: Output) -> None:
        old = self.collections.pop(name)
        anchors = {document: cluster for cluster, document in old.clusters.ids.anchors.items()}
        clusters = self._tracker(name, old.heads).clusters
        clusters.rename(anchors, old.clusters.ids.next_id)
        self._batch.touched.setdefault(name, set()).update(anchors, old.clusters.ids.reanchored)

    def drop(self, name: str, out: Output) -> None:
        tracker = self.collections.pop(name, None)
        heads = tracker.heads if tracker else self._unloaded_heads.pop(name)
        # Newest first, so that no text is compressed anew for the loss of its base.
        for document, head in sorted(heads.items(), key=lambda each: -each[1].serial):
            self._shelf.remove(head.serial)
            self._erase(head, out)
            cluster = tracker.clusters.of(document) if tracker else None
            event = events.of_deletion(document, head.version, Move(cluster, None))
            self._announce(name, event, out)
        self._seen.drop(name, out)
        self._batch.touched.setdefault(name, set())

    def size_of(self, name: str) -> int:
        summary = self.listing(name)
        return self._size(name, summary["documents"], summary["bytes"]) + 8 * summary["versions"]

    def listing(self, name: str) -> dict[str, int]:
        return self.collections[name].summary()

    def member_ids(self, name: str) -> dict[str, Head]:
        return self.collections[name].heads

    def describe(self, name: str, ids: Sequence[str]) -> Iterator[dict[str, Any]]:
        return map(self.collections[name].member, ids)

    def save(self, out: Output) -> None:
        batch, self._batch = self._batch, _Batch()
        self._store_collections(batch, out)
        if HISTORY in out.emitted:
            out.when_written(HISTORY, partial(self._store_documents, batch))
        else:
            self._store_documents(batch, [], out)
        out.on_commit(partial(metrics.count, batch.counts))
        super().save(out)

    def _size(self, name: str, documents: int, size: int) -> int:
        share = _BYTES_A_BYTE[self.settings_of(name).profile]
        return _DOCUMENT_BYTES * documents + int(share * size)

    def _basis(self, name: str) -> tuple[str, float]:
        chosen = self.settings_of(name)
        return chosen.profile, chosen.level

    def _tracker(
        self, collection: str, heads: dict[str, Head] | None = None, known: Iterable[str] = ()
    ) -> Tracker:
        if collection not in self.collections:
            chosen = self.settings_of(collection)
            self.collections[collection] = Tracker(
                chosen.profile, chosen.level, self._shelf, heads, chosen.keys, known
            )
        return self.collections[collection]

    def _take(
        self, record: Forwarded, version: Version, new: Candidate | BadXml | None, out: Output
    ) -> None:
        if version in self._seen:
            self._batch.counts["repeat"] += 1
            return
        head, stamp = self._tracker(version.collection).heads.get(version.id), Stamp.of(record)
        if record.replayed:
            self.check_replay(record, version.id, self.trails[head.serial].stamp if head else None)
        if new is None:
            self._delete(version, stamp, out)
        else:
            if head is None:
                self.check_room(record)
            if isinstance(new, BadXml):
                raise new
            self._put(version, new, stamp, out)
        self._seen.add(version, out)

    def _put(self, version: Version, new: Candidate, stamp: Stamp, out: Output) -> None:
        tracker, batch = self.collections[version.collection], self._batch
        sent = stamp.timestamp / 1000 if stamp.timestamp > 0 else out.now
        seconds = floor(sent if version.time is None else version.time)
        metadata = json_value(version.metadata) if version.metadata else b""
        accepted = tracker.put(version.id, new, seconds, metadata)
        head = tracker.heads[version.id]
        if trail := self.trails.get(head.serial):
            trail.stamp = stamp
        else:
            self.trails[head.serial] = Trail(out.partition, stamp, array("q"))
        batch.touched.setdefault(version.collection, set()).add(version.id)
        if accepted is None:
            batch.counts["repeat"] += 1
            return
        key = state.history_key(out.partition, head.serial, head.version)
        out.emit(HISTORY, key, accepted.record)
        batch.written.append(head.serial)
        batch.counts["stored"] += 1
        batch.counts["xml_bytes"] += head.bytes
        batch.counts["history_bytes"] += len(accepted.record)
        self._announce(version.collection, accepted.event, out)

    def _delete(self, version: Version, stamp: Stamp, out: Output) -> None:
        # Even an unknown document may have a version waiting among the dead letters.
        self.tombstones.add(version.collection, version.id, stamp)
        tracker = self._tracker(version.collection)
        if head := tracker.heads.get(version.id):
            self._erase(head, out)
            self._announce(version.collection, tracker.delete(version.id), out)

    def _erase(self, head: Head, out: Output) -> None:
        del self.trails[head.serial]
        out.put(state.key(state.DOCUMENT, head.serial), None)
        for page in range(head.version // _PAGE):
            out.put(state.key(state.OFFSETS, head.serial, page), None)
        for number in range(1, head.version + 1):
            out.emit(HISTORY, state.history_key(out.partition, head.serial, number), None)
        self._batch.written += [head.serial] * head.version
        self._batch.counts["deleted"] += 1

    def _announce(self, collection: str, event: dict[str, Any], out: Output) -> None:
        out.emit(XML_CHANGES, event["id"].encode(), json_value({"collection": collection} | event))
        self._batch.counts["merge"] += len(event["merges"])
        self._batch.counts["split"] += len(event["splits"])

    def _store_collections(self, batch: "_Batch", out: Output) -> None:
        for key, item in self._shelf.take_changes().items():
            out.put(state.key(state.TEXT, key), state.value(item) if item else None)
        for name, documents in batch.touched.items():
            tracker = self._tracker(name)
            self.touched.add(name)
            documents |= tracker.clusters.ids.reanchored
            tracker.clusters.ids.reanchored.clear()
            if tracker.heads:
                out.put(
                    state.key(state.COLLECTION, name), state.value(tracker.clusters.ids.next_id)
                )
                out.put(state.key(state.BASIS, name), state.value(self._basis(name)))
            else:
                del self.collections[name]
                out.put(state.key(state.BASIS, name), None)
                out.put(state.key(state.COLLECTION, name), None)

    def _store_documents(self, batch: "_Batch", offsets: list[int], out: Output) -> None:
        for serial, offset in zip(batch.written, offsets, strict=True):
            if trail := self.trails.get(serial):
                trail.offsets.append(offset)
                if len(trail.offsets) % _PAGE == 0:
                    page = state.key(state.OFFSETS, serial, len(trail.offsets) // _PAGE - 1)
                    out.put(page, state.value(trail.offsets[-_PAGE:].tolist()))
        for collection in batch.touched.keys() & self.collections.keys():
            tracker = self.collections[collection]
            for name in batch.touched[collection] & tracker.heads.keys():
                head, cluster = tracker.heads[name], tracker.clusters.of(name)
                trail = self.trails[head.serial]
                kept = StoredDocument(
                    collection, name, head.version, head.encoding, head.bytes,
                    cluster if tracker.clusters.ids.anchors[cluster] == name else 0,
                    trail.stamp, trail.partition,
                    trail.offsets[head.version // _PAGE * _PAGE :].tolist(),
                    head.time, head.metadata, head.root, head.sketch, head.names,
                )  # fmt: skip
                out.put(state.key(state.DOCUMENT, head.serial), state.value(kept))


@dataclass
class _Batch:
    # The documents whose state is to be written, by collection.
    touched: dict[str, set[str]] = field(default_factory=dict)
    # The serial number of each record emitted to the history topic.
    written: list[int] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
