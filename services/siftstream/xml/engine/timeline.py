"""Questions about a run of versions: a path's values in each, and the changes at a path."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from siftstream.collections.metadata import metadata_fields
from siftstream.xml.engine import history
from siftstream.xml.engine.delta import diff_documents
from siftstream.xml.engine.document import coded
from siftstream.xml.engine.navigation import Navigator
from siftstream.xml.engine.paths import Step, leads_into, parse_path
from siftstream.xml.engine.profiles import Keys
from siftstream.xml.engine.source import Source


class Run(NamedTuple):
    """Successive versions of one document."""

    id: str
    numbers: range
    current: Source
    # Those that `records_for` names.
    records: Sequence[bytes]


def records_for(numbers: range, current: int) -> range:
    return range(numbers.start, history.way_to(numbers.stop - 1, current).stop)


def path_values(run: Run, steps: Sequence[Step]) -> list[dict[str, Any]]:
    """Newest first."""
    return [
        facts | {"values": Navigator(source.text).values(steps)}
        for facts, _, source in _revisions(run)
    ]


def changes_at(run: Run, steps: Sequence[Step], keys: Keys) -> Iterator[dict[str, Any]]:
    """The changes at or below a path, newest version first. A first version has none."""
    # Names are enough to judge by after the last element that has a predicate.
    narrowing = (n for n, step in enumerate(steps, 1) if step.predicates and step.name[-1] != ")")
    narrowed = max(narrowing, default=0)
    for facts, old, new in _revisions(run):
        if facts["version"] == 1:
            return
        before, after = Navigator(old.text), Navigator(new.text)
        for change in diff_documents(coded(old), coded(new), keys).each_change():
            path = parse_path(change.path) if steps else []
            side = before if change.op == "delete" else after
            if leads_into(steps, path) and (not narrowed or side.is_within(path, steps[:narrowed])):
                yield {"id": run.id} | facts | change.describe()


def _revisions(run: Run) -> Iterator[tuple[dict[str, Any], Source, Source]]:
    """What is known of each version, the version before it, and itself."""
    new = history.rewind(run.current, run.records[len(run.numbers) :])
    for number in reversed(run.numbers):
        record = run.records[number - run.numbers.start]
        old, entry = history.rewind(new, [record] if number > 1 else []), history.read_entry(record)
        facts = {"version": number, "time": entry.time}
        yield facts | {"metadata": metadata_fields(entry.metadata)}, old, new
        new = old
