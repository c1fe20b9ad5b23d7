"""Works out from an edge list's first lines how its cells and comments are set off."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass

from siftstream.errors import UserError

NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_TRAILING_COMMENT = re.compile(r"(\s)#.*")
_COMMENT_AFTER_NUMBER = re.compile(r"((?:[\t,;|] ?)[\d.]+) +# .*")


@dataclass(frozen=True)
class Dialect:
    # None is any white space.
    separator: str | None
    # In a graph of hashtags, `#` starts a comment only if no word follows it.
    hashtags: bool = False

    @classmethod
    def of(cls, lines: Sequence[str], given: str | None) -> "Dialect":
        tagged = sum(bool(re.match(r"#\w", line)) for line in lines)
        hashtags = tagged > max(2, len(lines) / 2) or any(
            re.match(r"[^\s,;]+[\s,;]+#\w+\s*($|[\s,;]\d)", line) for line in lines
        )
        if given:
            return cls(given.strip(" ") or None, hashtags)
        lines = [line for line in lines if not cls(None, hashtags).is_comment(line)]
        fits = {separator: _fit(lines, separator) for separator in ("\t", ";", "|", None, ",")}
        separator = next(each for each, fit in fits.items() if fit >= 0.6 * max(fits.values()))
        if separator == "\t" and not any(_has_spaced_name(line) for line in lines if "\t" in line):
            # Tabs in some lines and spaces in others.
            spaced = [line for line in lines if "\t" not in line and len(line.split()) in (2, 3)]
            separator = None if spaced else separator
        return cls(separator, hashtags)

    def is_comment(self, line: str) -> bool:
        opening = line.lstrip(' \t"')[:3]
        if self.hashtags and re.match(r"#\w", opening):
            return False
        return opening.startswith(("#", "%", "//", "```")) or line.rstrip("\r\n")[:-1] == "sep="

    def split(self, line: str) -> list[str]:
        """A line's cells; none for a comment."""
        if ("#" in line or line[0] in '%/`s \t"') and self.is_comment(line):
            return []
        if '"' in line:
            if self.separator is None:
                line = line.replace("\t", " ").strip()
            quoted = csv.reader(
                [line.rstrip("\r\n") + "\n"], delimiter=self.separator or " ", skipinitialspace=True
            )
            cells = next(quoted)
            if cells[-1].endswith("\n"):
                raise UserError("a quote is not closed; a name cannot span lines")
            return [cell.strip() for cell in cells]
        if "#" in line:
            # Where names may hold spaces and `#`, a comment can only follow a number.
            plain = self.separator is None and not self.hashtags
            line = (_TRAILING_COMMENT if plain else _COMMENT_AFTER_NUMBER).sub(r"\1", line)
        if self.separator is None:
            return line.split()
        return list(map(str.strip, line.split(self.separator)))


def _fit(lines: Sequence[str], separator: str | None) -> int:
    """How many lines this separator splits into what could be an edge."""
    if separator:
        return sum(separator in re.sub(r'"[^"]*"', "", line.strip(" \t")) for line in lines)
    rows = (re.sub(r'"[^"]*"', "name", line).split() for line in lines)
    return sum(
        len(cells) > 1
        and not re.search("[,;|]", cells[0] + cells[1])
        and (
            len(cells) == 2
            or cells[2][0] == "{"
            or "," not in "".join(cells)
            or bool(NUMBER.fullmatch(cells[2]))
        )
        for cells in rows
    )


def _has_spaced_name(line: str) -> bool:
    return any(" " in cell.strip() for cell in line.split("\t"))
