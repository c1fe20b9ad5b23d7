"""The part of XPath that changes are listed in: to ask for a path's values, or for its changes."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from siftstream.errors import UserError

_NAME = r"(?:\*|[^\W\d][^\s/\[\]='\"()@,]*)"
_STRING = r"""(?:'[^']*'|"[^"]*")"""
_PREDICATE = re.compile(
    rf"\[\s*(?:(\d{{1,9}})|(\.|(?:{_NAME}/)*@?{_NAME})\s*=\s*"
    rf"({_STRING}|concat\({_STRING}(?:,\s*{_STRING})+\)))\s*]"
)
_STEP = re.compile(rf"(//?)(@?{_NAME}(?:\(\))?)((?:{_PREDICATE.pattern})*)")
_MOST_STEPS = 300


class Step(NamedTuple):
    # Without its prefix: `price`, `@sku`, `text()` or `*`.
    name: str
    # Fields with their values; a position has no field.
    predicates: tuple[tuple[str, str], ...] = ()
    # Whether it follows `//`.
    at_any_depth: bool = False
    prefix: str | None = None


def literal(value: str) -> str:
    if "'" not in value:
        return f"'{value}'"
    if '"' not in value:
        return f'"{value}"'
    return "concat('" + value.replace("'", "', \"'\", '") + "')"


def parse_path(path: str) -> list[Step]:
    """One that does not start with a slash may start anywhere."""
    text, steps, at = path if path.startswith("/") else f"//{path}", list[Step](), 0
    while at < len(text):
        if not (step := _STEP.match(text, at)) or len(steps) == _MOST_STEPS:
            raise UserError(
                f"cannot read the path from {text[at : at + 40]!r} on; "
                "write it like /catalog/product[@sku='B-200']/price, or like product/price"
            )
        predicates = tuple(
            (_local(field), position or "".join(s[1:-1] for s in re.findall(_STRING, value)))
            for position, field, value in _PREDICATE.findall(step[3])
        )
        steps.append(
            Step(_local(step[2]), predicates, step[1] == "//", step[2].rpartition(":")[0] or None)
        )
        at = step.end()
    return steps


def leads_into(steps: Sequence[Step], path: Sequence[Step]) -> bool:
    """Whether a change's `path` is at or below what `steps` name, as far as names can tell."""
    reached = {0}
    for step in steps:
        starts = range(min(reached), len(path)) if step.at_any_depth else reached
        reached = {at + 1 for at in starts if at < len(path) and is_named(path[at].name, step)}
        if not reached:
            return False
    return True


def is_named(name: str, step: Step) -> bool:
    return step.name in (name, "@*" if name.startswith("@") else "*")


def _local(path: str) -> str:
    return re.sub(r"[^/@]+:", "", path)
