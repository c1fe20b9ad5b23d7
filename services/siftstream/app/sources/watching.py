"""`send --watch`: keeps a collection equal to a folder.

What has been sent is listed on a topic, in the transaction that sends it. So a later start, also
from another machine, knows what has changed or gone meanwhile.
"""

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import suppress

from siftstream.app.sources.folder import Change, Folder, Stamp
from siftstream.app.sources.folder_ids import SENT, id_prefix, with_prefix
from siftstream.errors import Unavailable, UserError
from siftstream.kafka.catalog import Catalog, ensure_topics
from siftstream.kafka.connection import FENCED, OUTAGES, Producer, open_producer
from siftstream.kafka.reader import Reader
from siftstream.kafka.records import KeyValue
from siftstream.kafka.topics import MIB
from siftstream.kafka.writer import FRAMING_BYTES, by_key, deliver, encode, transaction
from siftstream.program.settings import KafkaSettings
from siftstream.program.terminal import note

_POLL_SECONDS, _RETRY_SECONDS = 1, 2
_TRANSACTION_FILES, _TRANSACTION_BYTES = 500, 4 * MIB


async def watch(kafka: KafkaSettings, folder: Folder, is_same_folder: bool = False) -> None:
    """Until cancelled. Kafka must be there at the start; later outages are waited out."""
    topics = folder.topic, SENT
    catalog, is_waiting = await ensure_topics(kafka, topics), False
    if not is_same_folder:
        folder.prefix = await id_prefix(kafka, folder.topic, folder.path, folder.collection)
    while True:
        try:
            async with open_producer(kafka, f"siftstream-watch-{folder.id}") as producer:
                await _load(producer, catalog, folder)
                is_waiting = False
                note(f"Watching {folder.path}.")
                await _follow(producer, catalog, folder)
        except FENCED:
            raise UserError(f"another `send --watch` has taken over {folder.path}") from None
        except OUTAGES:
            if not is_waiting:
                note("Kafka does not answer; waiting for it.")
            is_waiting = True
        await asyncio.sleep(_RETRY_SECONDS)
        with suppress(*OUTAGES, Unavailable):
            catalog = await ensure_topics(kafka, topics)


async def _load(producer: Producer, catalog: Catalog, folder: Folder) -> None:
    folder.sent, start = {}, f"{folder.id}/".encode()
    async for records in Reader(producer.client, catalog[SENT].partition(0), 0).to_end():
        for record in records:
            if record.key and record.key.startswith(start):
                name = record.key.removeprefix(start).decode()
                folder.sent.pop(name, None)
                if record.value:
                    folder.device, folder.sent[name] = Stamp.unsealed(record.value)


async def _follow(producer: Producer, catalog: Catalog, folder: Folder) -> None:
    while True:
        pieces = _in_pieces(folder.changes(catalog[folder.topic].max_bytes - FRAMING_BYTES))
        # Reading may take long, and the connections need the loop meanwhile.
        while piece := await asyncio.to_thread(next, pieces, None):
            await _commit(producer, catalog, folder, piece)
        # Looking at a large folder takes a tenth of a core at most.
        await asyncio.sleep(max(_POLL_SECONDS, 9 * folder.look_seconds))


async def _commit(
    producer: Producer, catalog: Catalog, folder: Folder, piece: list[Change]
) -> None:
    records: list[KeyValue] = [
        with_prefix(folder.prefix, each.value) for each in piece if each.value
    ]
    stamps: list[KeyValue] = [
        (f"{folder.id}/{name}".encode(), stamp and stamp.sealed(folder.device))
        for name, stamp, _ in piece
    ]
    batches = {
        partition: list(encode(outgoing, catalog[topic]))
        for topic, written in ((folder.topic, records), (SENT, stamps))
        for partition, outgoing in by_key(catalog[topic], written).items()
    }
    async with transaction(producer):
        await deliver(producer, batches)
    folder.remember(piece)
    deletions = sum(change.stamp is None for change in piece)
    note(f"Sent {len(records) - deletions:,} files and {deletions:,} deletions.")


def _in_pieces(changes: Iterable[Change]) -> Iterator[list[Change]]:
    piece, size = [], 0
    for change in changes:
        piece.append(change)
        size += len(change.value or b"")
        if len(piece) == _TRANSACTION_FILES or size > _TRANSACTION_BYTES:
            yield piece
            piece, size = [], 0
    if piece:
        yield piece
