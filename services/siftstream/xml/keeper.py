"""The second stage: holds the collections of one partition, and stores every change to them."""

from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from siftstream.errors import Refused, UserError
from siftstream.runtime import Forwarded, Output, Processor, json_value, parse_object
from siftstream.xml import metrics, state
from siftstream.xml.deletions import Deletions
from siftstream.xml.engine.shelf import Item, Shelf
from siftstream.xml.engine.source import BadXml
from siftstream.xml.engine.tracker import Head, Tracker
from siftstream.xml.engine.version import Version
from siftstream.xml.records import parse_version
from siftstream.xml.settings import Settings
from siftstream.xml.state import Stamp, StoredDocument
from siftstream.xml.topics import COLLECTIONS, HISTORY, XML_CHANGES

# A document's record has the offsets of its latest versions; full pages are written once.
_PAGE = 32
_SIGNS_OF_DAMAGE = LookupError, OverflowError, RecursionError, SyntaxError, UnicodeError


@dataclass(slots=True)
class Trail:
    """Where a document's records are: the last one that came in, and all of its history."""

    partition: int
    stamp: Stamp
    offsets: "array[int]" = field(default_factory=lambda: array("q"))


class Keeper(Processor):
    def __init__(self, settings: Settings, keepers: set["Keeper"]) -> None:
        self.collections: dict[str, Tracker] = {}
        # By the document's serial number.
        self.trails: dict[int, Trail] = {}
        self._settings, self._keepers = settings, keepers
        self._shelf, self._deletions = Shelf(), Deletions({})

    def restore(self, stored: dict[bytes, bytes]) -> None:
        try:
            self._restore(stored)
        except _SIGNS_OF_DAMAGE as error:
            raise UserError("the XML state is damaged: its records do not fit together") from error
        self._keepers.add(self)

    def _restore(self, stored: dict[bytes, bytes]) -> None:
        items = state.read(stored, state.TEXT, Item)
        self._shelf = Shelf({key: item for (key,), item in items.items()})
        self._deletions = Deletions(stored)
        pages = state.read(stored, state.OFFSETS, list[int])
        heads: dict[str, dict[str, Head]] = {}
        anchors: dict[str, dict[str, int]] = {}
        for (serial,), kept in sorted(state.read(stored, state.DOCUMENT, StoredDocument).items()):
            head = Head(serial, kept.version, kept.encoding, kept.bytes)
            heads.setdefault(kept.collection, {})[kept.id] = head
            trail = self.trails[serial] = Trail(kept.partition, kept.stamp)
            for page in range(kept.version // _PAGE):
                trail.offsets.extend(pages[serial, page])
            trail.offsets.extend(kept.offsets)
            if kept.anchor_of:
                anchors.setdefault(kept.collection, {})[kept.id] = kept.anchor_of
        next_ids = state.read(stored, state.COLLECTION, int)
        for name, documents in heads.items():
            self._tracker(name, documents).clusters.rename(anchors[name], next_ids[name,])

    def close(self) -> None:
        self._keepers.discard(self)

    def process(self, records: Sequence[Forwarded], out: Output) -> None:
        batch = _Batch()
        for record in records:
            stamp = Stamp(record.timestamp, record.origin_partition, record.origin_offset)
            try:
                version = parse_version(parse_object(record.value))
                if record.replayed and not self._is_latest(version, stamp):
                    raise Refused(
                        "superseded", "a later record has changed or deleted this document"
                    )
                if version.xml is None:
                    self._delete(version, stamp, batch, out)
                else:
                    self._put(version, version.xml, stamp, batch, out)
            except BadXml as error:
                out.reject(record, Refused(error.cause, str(error)))
            except Refused as refusal:
                out.reject(record, refusal)
            batch.touched.setdefault(record.route, set())
        self._store_collections(batch, out)
        if HISTORY in out.emitted:
            out.when_written(HISTORY, partial(self._store_documents, batch))
        else:
            self._store_documents(batch, [], out)
        out.on_commit(partial(metrics.count, batch.counts))

    def _tracker(self, collection: str, heads: dict[str, Head] | None = None) -> Tracker:
        if collection not in self.collections:
            profile, level = self._settings.xml_profile, self._settings.xml_level
            self.collections[collection] = Tracker(profile, level, self._shelf, heads)
        return self.collections[collection]

    def _is_latest(self, version: Version, stamp: Stamp) -> bool:
        if head := self._tracker(version.collection).heads.get(version.id):
            return stamp.follows(self.trails[head.serial].stamp)
        return self._deletions.all_before(version.collection, version.id, stamp)

    def _put(
        self, version: Version, xml: bytes | str, stamp: Stamp, batch: "_Batch", out: Output
    ) -> None:
        tracker = self._tracker(version.collection)
        seconds = stamp.timestamp // 1000 if stamp.timestamp > 0 else int(out.now)
        accepted = tracker.put(version.id, xml, seconds)
        head = tracker.heads[version.id]
        trail = self.trails.setdefault(head.serial, Trail(out.partition, stamp))
        trail.stamp = stamp
        batch.touched.setdefault(version.collection, set()).add(version.id)
        if accepted is None:
            batch.counts["repeat"] += 1
            return
        key = state.history_key(out.partition, head.serial, head.version)
        out.emit(HISTORY, key, accepted.record)
        batch.written.append(head.serial)
        batch.counts.update(stored=1, xml_bytes=head.bytes, history_bytes=len(accepted.record))
        self._announce(version, accepted.event, batch, out)

    def _delete(self, version: Version, stamp: Stamp, batch: "_Batch", out: Output) -> None:
        # Even an unknown document may have a version waiting among the dead letters.
        self._deletions.add(version.collection, version.id, stamp, out)
        tracker = self._tracker(version.collection)
        if not (head := tracker.heads.get(version.id)):
            return
        del self.trails[head.serial]
        out.put(state.key(state.DOCUMENT, head.serial), None)
        for page in range(head.version // _PAGE):
            out.put(state.key(state.OFFSETS, head.serial, page), None)
        for number in range(1, head.version + 1):
            out.emit(HISTORY, state.history_key(out.partition, head.serial, number), None)
        batch.written += [head.serial] * head.version
        batch.counts["deleted"] += 1
        self._announce(version, tracker.delete(version.id), batch, out)

    def _announce(
        self, version: Version, event: dict[str, Any], batch: "_Batch", out: Output
    ) -> None:
        content = json_value({"collection": version.collection} | event)
        out.emit(XML_CHANGES, version.id.encode(), content)
        batch.counts.update(merge=len(event["merges"]), split=len(event["splits"]))

    def _store_collections(self, batch: "_Batch", out: Output) -> None:
        for key in self._shelf.changed:
            item = self._shelf.items.get(key)
            out.put(state.key(state.TEXT, key), state.value(item) if item else None)
        self._shelf.changed.clear()
        for name, documents in batch.touched.items():
            tracker = self._tracker(name)
            documents |= tracker.clusters.ids.reanchored
            tracker.clusters.ids.reanchored.clear()
            if tracker.heads:
                out.put(
                    state.key(state.COLLECTION, name), state.value(tracker.clusters.ids.next_id)
                )
                summary = {"collection": name} | tracker.summary()
                out.emit(COLLECTIONS, name.encode(), json_value(summary))
            else:
                del self.collections[name]
                out.put(state.key(state.COLLECTION, name), None)
                out.emit(COLLECTIONS, name.encode(), None)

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
                )  # fmt: skip
                out.put(state.key(state.DOCUMENT, head.serial), state.value(kept))


@dataclass
class _Batch:
    # The documents whose state is to be written, by collection.
    touched: dict[str, set[str]] = field(default_factory=dict)
    # The serial number of each record emitted to the history topic.
    written: list[int] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
