"""Where in a Kafka record a field is: `value.ticket.title`, `key`, `header.author`."""

import csv
from typing import Any, NamedTuple

from siftstream.errors import UserError


class FieldPath(NamedTuple):
    root: str
    steps: tuple[str, ...]

    @classmethod
    def parse(cls, written: str) -> "FieldPath":
        """
        >>> FieldPath.parse('value."a.b".0').steps, FieldPath.parse("header.a.b").steps
        (('a.b', '0'), ('a.b',))
        """
        root, dot, rest = written.partition(".")
        is_whole = not dot and root in ("value", "key", "offset")
        if not (is_whole or (rest and root in ("value", "key", "header"))):
            raise UserError(
                f"{written!r} is not a path, such as value, value.a.b, key, header.NAME or offset"
            )
        try:
            steps = [rest] if root == "header" else next(csv.reader([rest], delimiter="."))
        except csv.Error:
            steps = [""]
        if not all(steps):
            raise UserError(f"the path {written!r} lacks a name after a dot")
        return cls(root, tuple(steps))

    def __str__(self) -> str:
        return ".".join([self.root, *self.steps])

    def follow(self, found: Any) -> Any:
        """From the root's content to the field's; None if it is not there."""
        for step in self.steps:
            if type(found) is dict:
                found = found.get(step)
            elif type(found) is list and step.isdecimal() and int(step) < len(found):
                found = found[int(step)]
            else:
                return None
        return found

    def follow_in_xml(self, element: Any) -> str | None:
        """From the root element, by local names. The last step may be `@attribute`."""
        for step in self.steps:
            if step.startswith("@"):
                return next((str(v) for n, v in element.items() if _local(n) == step[1:]), None)
            element = next((e for e in element.iterchildren("*") if _local(e.tag) == step), None)
            if element is None:
                return None
        return "".join(element.itertext()).strip()


def _local(name: str) -> str:
    return name.rpartition("}")[2]
