"""How to read a file: the flags that all commands share, which are keywords in Python."""

from dataclasses import dataclass
from typing import Literal, get_args

from siftstream.errors import UserError
from siftstream.program.settings import setting

Format = Literal[
    "csv", "tsv", "json", "jsonl", "lines", "xlsx", "arff", "xml", "html", "pdf", "docx",
    "edges", "adjacency-list", "adjacency-matrix", "gml", "graphml", "gexf", "pajek", "mtx",
]  # fmt: skip
_ROLES = ("id", "text", "label", "time", "source", "target", "weight", "decision")


def _column(description: str) -> str | None:
    return setting(None, description, metavar="COLUMN")


@dataclass(frozen=True)
class Reading:
    """A settings group: `@with_settings(reading=Reading)`."""

    format: Format | None = setting(None, "Without it, the content and the suffix tell.")
    encoding: str | None = setting(None, "Such as cp1251. Without it, detected.", metavar="NAME")
    separator: str | None = setting(None, "Between a table's cells; or `tab`.", metavar="CHAR")
    sheet: str | None = setting(None, "A workbook's sheet, by name or number.", metavar="NAME")
    dates: Literal["dmy", "mdy"] | None = setting(None, "What 01/02/2026 means.")
    id: str | None = _column("Where the id is; '' for none.")
    text: str | None = _column("Where the text is. Several, with commas, are joined.")
    label: str | None = _column("Where the label is.")
    time: str | None = _column("Where a record's own time is; '' for none.")

    def __post_init__(self) -> None:
        if self.format and self.format not in get_args(Format):
            raise UserError(f"--format must be one of {', '.join(get_args(Format))}")
        if self.delimiter and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise UserError("--separator takes one character, or `tab`")
        try:
            b"a".decode(self.encoding or "ascii", "replace")
        except (LookupError, ValueError):
            raise UserError(f"there is no encoding named {self.encoding!r}") from None

    @property
    def delimiter(self) -> str | None:
        is_tab = self.separator in ("tab", "\\t") or self.format == "tsv"
        return "\t" if is_tab else self.separator

    def columns(self, *roles: str) -> dict[str, str]:
        """The columns that the user has named. Only these roles mean something to the caller."""
        named = {role: name for role in _ROLES if (name := getattr(self, role, None)) is not None}
        if idle := [role for role in named if role not in roles]:
            raise UserError(f"--{idle[0]} does not apply to this kind of input")
        return named


@dataclass(frozen=True)
class EdgeReading(Reading):
    source: str | None = _column("Where an edge starts.")
    target: str | None = _column("Where it ends.")
    weight: str | None = _column("Where its weight is; '' for none.")


@dataclass(frozen=True)
class TableReading(Reading):
    decision: str | None = _column("What rules predict. Without it, the last column.")
    ignore: str = setting("", "Columns that rules leave out, with commas.", metavar="COLUMNS")
    missing: str | None = setting(
        None, "What marks a gap, with commas, in place of ?, NA and the like.", metavar="MARKS"
    )


@dataclass(frozen=True)
class AnyReading(TableReading, EdgeReading):
    """For `send`, which reads for every lane."""
