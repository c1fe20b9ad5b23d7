"""Mined rules: their text, their JSON and their use on new rows."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
import numpy as np
import orjson
from numpy.typing import NDArray

from siftstream.errors import UserError
from siftstream.formats import Format
from siftstream.records import files
from siftstream.records.frames import Library, to_frame
from siftstream.records.values import date_seconds, number
from siftstream.rules.engine import cells
from siftstream.rules.engine.cells import Value
from siftstream.rules.engine.column import DAY_SECONDS, Column, Indices
from siftstream.rules.engine.table import Table, as_table, matching_name

FORMAT = Format("rules", 1)


class Condition(msgspec.Struct, frozen=True, omit_defaults=True):
    """A missing cell meets no condition but `missing`."""

    attribute: str
    operator: Literal["in", "not in", ">", "<=", "missing", "known"]
    values: tuple[Value, ...] = ()
    # A number, or a date in ISO 8601.
    threshold: float | str | None = None

    def __post_init__(self) -> None:
        if (self.threshold is None) == (self.operator in (">", "<=")):
            raise ValueError("a threshold goes with > and <= only")
        if bool(self.values) != (self.operator in ("in", "not in")):
            raise ValueError("values go with `in` and `not in` only")
        if isinstance(self.threshold, str) and np.isnan(date_seconds(self.threshold)):
            raise ValueError("a threshold is a number or a date")

    def __str__(self) -> str:
        if self.threshold is not None:
            return f"{self.attribute} {self.operator} {cells.spelling(self.threshold)}"
        values = ", ".join(map(cells.spelling, self.values))
        if len(self.values) == 1:
            return f"{self.attribute} {'=' if self.operator == 'in' else '!='} {values}"
        if self.values:
            return f"{self.attribute} {self.operator} {{{values}}}"
        return f"{self.attribute} is {self.operator}"

    def holds(self, column: Column, numeric: bool) -> NDArray[np.bool_]:
        """For each of the column's codes."""
        known = ~np.isnan(column.numbers) if numeric else np.arange(len(column.numbers)) > 0
        if (bound := self.threshold) is not None:
            is_date = isinstance(bound, str)
            above = column.numbers > (
                date_seconds(bound) / DAY_SECONDS if is_date else number(bound)
            )
            return (
                known & (is_date == column.is_dates) & (above if self.operator == ">" else ~above)
            )
        if not self.values:
            return known if self.operator == "known" else ~known
        if numeric:
            named = np.isin(column.numbers, [number(value) for value in self.values])
        else:
            named = np.zeros(len(known), bool)
            named[[column.code_of.get(cells.identity(value), 0) for value in self.values]] = True
        return known & (named if self.operator == "in" else ~named)


Wording = Callable[[Condition], str]


class Rule(msgspec.Struct, frozen=True):
    conditions: tuple[Condition, ...]
    decision: Value
    # The training rows on which it is the first to fire, and the share of them that it gets right.
    support: Annotated[int, msgspec.Meta(ge=0)] = 0
    confidence: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0

    def premise(self, wording: Wording = str) -> str:
        return " and ".join(map(wording, self.conditions)) or "otherwise"

    def text(self, wording: Wording = str) -> str:
        percent = 100 if self.confidence == 1 else min(round(100 * self.confidence), 99)
        decision = cells.spelling(self.decision)
        return f"{self.premise(wording)}: {decision}, {percent}% of {self.support:,}"

    def __str__(self) -> str:
        return self.text()


class Prediction(NamedTuple):
    decision: Value
    # The number of the rule that fired, from 1.
    rule: int


@dataclass(frozen=True)
class RuleList:
    """The first rule whose conditions all hold decides; the last has none."""

    decision: str
    # Those that the rules use.
    attributes: dict[str, Literal["numeric", "nominal"]]
    rules: tuple[Rule, ...]
    notes: tuple[str, ...] = ()
    budget_reached: bool = False

    def __post_init__(self) -> None:
        if not self.rules or self.rules[-1].conditions:
            raise UserError("the last rule must have no conditions")
        if any(c.attribute not in self.attributes for r in self.rules for c in r.conditions):
            raise UserError("a rule uses an attribute that `attributes` lacks")

    def __str__(self) -> str:
        return "\n".join(f"{place}. {rule}" for place, rule in enumerate(self.rules, 1))

    def __repr__(self) -> str:
        return f"<RuleList of {len(self.rules):,} rules for {self.decision!r}>"

    def to_frame(self, library: Library | None = None) -> Any:
        """A row for each rule."""
        rows, names = (
            self.to_dict()["rules"],
            ("rule", "premise", "decision", "support", "confidence"),
        )
        return to_frame({name: [row[name] for row in rows] for name in names}, library)

    def predict(self, rows: Any) -> list[Prediction]:
        """For rows as dictionaries, a dictionary of columns, a data frame or a `Table`."""
        predictions = [Prediction(rule.decision, n) for n, rule in enumerate(self.rules, 1)]
        return [
            predictions[place]
            for place in self.fired(as_table(rows, kept=self.named_values())).tolist()
        ]

    def predict_one(self, row: Mapping[str, Any]) -> Prediction:
        return self.predict([row])[0]

    def fired(self, table: Table) -> Indices:
        """The place of the rule that decides each row."""
        columns = table.columns()
        absent = Column("", [], np.zeros(table.size, np.int32), np.array([np.nan]))
        used = {n: columns.get(matching_name(n, columns) or "", absent) for n in self.attributes}
        fired, rows = np.zeros(table.size, np.intp), np.arange(table.size)
        for place, rule in enumerate(self.rules):
            met = rows
            for condition in rule.conditions:
                name = condition.attribute
                holds = condition.holds(used[name], self.attributes[name] == "numeric")
                met = met[holds[used[name].codes[met]]]
            fired[met] = place + 1
            rows = rows[fired[rows] == 0]
        return fired - 1

    def named_values(self) -> set[str]:
        """These are values in new rows too, even if they look like a mark of a gap."""
        return {str(v) for rule in self.rules for each in rule.conditions for v in each.values}

    def lacking(self, names: Iterable[str]) -> list[str]:
        """The attributes that the rules use and these columns do not have."""
        names = list(names)
        return [name for name in self.attributes if matching_name(name, names) is None]

    def to_dict(self, wording: Wording = str) -> dict[str, Any]:
        rows = sum(rule.support for rule in self.rules)
        right = sum(rule.support * rule.confidence for rule in self.rules)
        return {
            "format": FORMAT.kind,
            "version": FORMAT.version,
            "rows": rows,
            "training_accuracy": right / rows if rows else 0,
            **msgspec.to_builtins(self),
            "rules": [
                {"rule": place, "text": rule.text(wording), "premise": rule.premise(wording)}
                | msgspec.to_builtins(rule)
                for place, rule in enumerate(self.rules, 1)
            ],
        }

    @classmethod
    def from_json(cls, content: bytes | str) -> "RuleList":
        """From a rules file, or a summary on `rules.mined`."""
        try:
            fields = orjson.loads(content)
        except orjson.JSONDecodeError as error:
            raise UserError(f"a rules file is JSON, and line {error.lineno} is not") from error
        if not isinstance(fields, dict) or fields.get("format") != FORMAT.kind:
            raise UserError("this is not a rules file; `siftstream rules mine --out` writes one")
        try:
            FORMAT.check_version(msgspec.convert(fields.get("version"), int, strict=False))
            return msgspec.convert(fields, cls)
        except msgspec.ValidationError as error:
            raise UserError(f"the rules file is damaged: {error}") from error

    def save(self, path: str | PathLike[str]) -> None:
        options = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
        files.write_file(Path(path), orjson.dumps(self.to_dict(), option=options))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "RuleList":
        text = files.read_text(Path(path))
        try:
            return cls.from_json(text)
        except UserError as error:
            raise UserError(f"{path}: {error}") from error
