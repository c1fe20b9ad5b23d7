"""Follows paths in one version."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from siftstream.xml.engine import wellformed
from siftstream.xml.engine.paths import Step, is_named

# lxml has no node for the document itself.
_DOCUMENT = None


class Navigator:
    """Parses the text when first asked, and indexes each list that a path goes through."""

    def __init__(self, text: bytes) -> None:
        self._text = text
        self._lists: dict[tuple[Any, str], list[Any]] = {}
        self._indexes: dict[tuple[Any, ...], dict[str, list[Any]]] = {}
        self._selected: dict[tuple[Step, ...], set[Any]] = {}

    def values(self, steps: Sequence[Step]) -> list[str]:
        return [_string(node) for node in self._walk([_DOCUMENT], steps)]

    def is_within(self, path: Sequence[Step], steps: Sequence[Step]) -> bool:
        """Whether `path` goes through a node that `steps` lead to."""
        if (key := tuple(steps)) not in self._selected:
            self._selected[key] = set(self._walk([_DOCUMENT], steps))
        nodes: list[Any] = [_DOCUMENT]
        for step in path:
            nodes = self._walk(nodes, [step])
            if not self._selected[key].isdisjoint(nodes):
                return True
        return False

    @cached_property
    def _root(self) -> Any:
        return wellformed.parse(self._text)

    def _walk(self, nodes: list[Any], steps: Sequence[Step]) -> list[Any]:
        for step in steps:
            parents = self._with_descendants(nodes) if step.at_any_depth else nodes
            nodes = [node for parent in parents for node in self._step(parent, step)]
        return nodes

    def _with_descendants(self, nodes: list[Any]) -> Iterator[Any]:
        seen: set[Any] = set()
        for node in nodes:
            if node is _DOCUMENT:
                yield from (node, *self._root.iter("*"))
            elif not isinstance(node, str) and node not in seen:
                seen.update(inside := list(node.iter("*")))
                yield from inside

    def _step(self, parent: Any, step: Step) -> list[Any]:
        if isinstance(parent, str):
            return []
        if (parent, step.name) not in self._lists:
            self._lists[parent, step.name] = self._children(parent, step)
        found = self._lists[parent, step.name]
        for number, (field, value) in enumerate(step.predicates):
            key = parent, step.name, step.prefix, step.predicates[:number], field
            if key not in self._indexes:
                self._indexes[key] = self._index(found, step, field)
            found = self._indexes[key].get(value, [])
        return found

    def _index(self, nodes: list[Any], step: Step, field: str) -> dict[str, list[Any]]:
        if not field:
            # Siblings with another prefix have places of their own.
            alike = [node for node in nodes if getattr(node, "prefix", None) == step.prefix]
            counted = alike if alike and step.name != "*" else nodes
            return {str(place): [node] for place, node in enumerate(counted, 1)}
        index = defaultdict(list)
        for node in nodes:
            for value in self._field(node, field):
                index[value].append(node)
        return index

    def _field(self, node: Any, field: str) -> set[str]:
        steps = [Step(name) for name in field.split("/") if name != "."]
        return set(map(_string, self._walk([node], steps)))

    def _children(self, parent: Any, step: Step) -> list[Any]:
        if step.name in ("comment()", "processing-instruction()"):
            return list(
                self._root.xpath(f"/{step.name}")
                if parent is _DOCUMENT
                else parent.xpath(step.name)
            )
        if parent is _DOCUMENT:
            return [self._root] if is_named(wellformed.local(self._root.tag), step) else []
        if step.name.startswith("@"):
            return [
                value
                for name, value in parent.items()
                if is_named(f"@{wellformed.local(name)}", step)
            ]
        if step.name == "text()":
            texts = parent.text, *(child.tail for child in parent)
            return [text for text in texts if text and text.strip(" \t\r\n")]
        return list(parent.iterchildren(f"{{*}}{step.name}"))


def _string(node: Any) -> str:
    if isinstance(node, str):
        return node
    return str(node.xpath("string()")) if len(node) else node.text or ""
