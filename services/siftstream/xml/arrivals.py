"""Reads a batch's versions on a second thread, while their keeper takes the earlier ones."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, repeat
from typing import NamedTuple

from siftstream.errors import Refused
from siftstream.runtime import Forwarded, parse_object
from siftstream.xml.engine.candidate import Candidate, candidates
from siftstream.xml.engine.source import BadXml
from siftstream.xml.engine.version import Version
from siftstream.xml.records import parse_version

# The keeper waits for a batch's first run, and the threads take turns at each.
_RUN = 16
_reader = ThreadPoolExecutor(1, "xml-reader")


class Arrival(NamedTuple):
    version: Version
    # None for a deletion. Bad XML is refused in its turn, since another cause may come first.
    content: Candidate | BadXml | None


def read_ahead(
    records: Sequence[Forwarded], is_by_content: Callable[[str], bool]
) -> Iterator[Arrival | Refused]:
    """`is_by_content` tells a collection's profile."""
    runs = (records[start : start + _RUN] for start in range(0, len(records), _RUN))
    return chain.from_iterable(_reader.map(_read, runs, repeat(is_by_content)))


def _read(
    records: Sequence[Forwarded], is_by_content: Callable[[str], bool]
) -> list[Arrival | Refused]:
    versions = list(map(_version, records))
    usable = [version for version in versions if isinstance(version, Version)]
    profiles = [is_by_content(version.collection) for version in usable if version.xml is not None]
    found = iter(candidates([each.xml for each in usable if each.xml is not None], profiles))
    return [
        each
        if isinstance(each, Refused)
        else Arrival(each, None if each.xml is None else next(found))
        for each in versions
    ]


def _version(record: Forwarded) -> Version | Refused:
    try:
        return parse_version(parse_object(record.value))
    except Refused as refusal:
        return refusal.with_traceback(None)
