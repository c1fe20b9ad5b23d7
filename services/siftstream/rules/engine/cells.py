"""What a cell means: whether it is missing, which cells are the same, and its number."""

import math
import re
import unicodedata
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Value = str | int | float | bool

MISSING_MARKS = frozenset(
    [
        *("", "?", "*", "NA", "na", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "NaT"),
        *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
    ]
)
# Other codes of one or two letters keep their case, which tells genotype Aa from aa.
_SHORT_WORDS = frozenset({"y", "n", "no", "ok", "on"})
_WHOLE = re.compile(r"([-+]?\d+)\.0+")
_SWAPPED_MARKS = str.maketrans(",.", ".,")


def tidy(cell: object, marks: Collection[str] = MISSING_MARKS) -> Value | None:
    """A cell as a plain value, or None if it is missing."""
    if isinstance(cell, str):
        text = cell.strip() if cell.isascii() else unicodedata.normalize("NFC", cell).strip()
        return None if text in marks else text
    if isinstance(cell, float):
        return float(cell) if math.isfinite(cell) else None
    if isinstance(cell, int):
        return cell if abs(cell) < 2**63 else str(cell)
    if cell is None:
        return None
    return tidy(cell.item() if hasattr(cell, "item") else str(cell), marks)


def spelling(value: Value) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def identity(value: Value) -> str:
    """What all spellings of one value share: `Yes` and `yes`, or 1, "1" and "1.0"."""
    text = spelling(value)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    # A full stop after a value is punctuation: `>50K.` is `>50K`.
    text = text.removesuffix(".") or text
    if whole := _WHOLE.fullmatch(text):
        return whole[1]
    folded = text.casefold()
    return folded if len(text) > 2 or folded in _SHORT_WORDS else text


def name_identity(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def doubtful_number(values: Sequence[Value | None], usual_mark: str | None) -> str | None:
    """A value whose mark may set off thousands or decimals: 1,234, or 12.000 beside a bare 3."""
    texts = [value for value in values if isinstance(value, str)]
    doubtful = r"[-+]?[1-9]\d{0,2}\.\d\d0" if any(map(str.isdigit, texts)) else "(?!)"
    if usual_mark is None:
        doubtful += r"|[-+]?[1-9]\d{0,2},\d{3}"
    return next(filter(re.compile(doubtful).fullmatch, texts), None) if usual_mark != "," else None


def plain_numbers(
    column: Sequence[Any], decimal_mark: str, marks: Collection[str]
) -> NDArray[np.float64] | None:
    """All at once, if every cell is missing or a finite number without thousands separators."""
    column = [None if cell in marks else cell for cell in column]
    if decimal_mark == ",":
        column = [c.translate(_SWAPPED_MARKS) if isinstance(c, str) else c for c in column]
    try:
        numbers = np.array(column, np.float64)
    except (ValueError, TypeError, OverflowError):
        return None
    # Past 2**53 two long codes could become one number.
    return None if np.any(np.abs(numbers) >= 2**53) else numbers
