"""pandas and polars, through Narwhals, so that neither is required."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any, Literal

from siftstream.errors import UserError
from siftstream.records.fields import find, listed

Library = Literal["pandas", "polars"]
_TEXT_NAMES = ("text", "message", "content", "body", "document", "article", "description")


def is_frame(data: object) -> bool:
    return hasattr(data, "columns") and hasattr(data, "shape")


def columns_of(frame: Any) -> dict[str, list[Any]]:
    """Each kind of missing value becomes None."""
    import narwhals

    columns = narwhals.from_native(frame, eager_only=True).iter_columns()
    return {str(column.name): _cells(column) for column in columns}


def texts_of(data: Any) -> list[Any]:
    """From a list, an array, a column, or a frame with one column or one named like `text`."""
    if isinstance(data, str | bytes | Mapping):
        raise UserError("give a list of texts, a column or a data frame")
    if is_frame(data):
        columns = columns_of(data)
        name = next(iter(columns)) if len(columns) == 1 else find(columns, _TEXT_NAMES)
        if name is None:
            raise UserError(f"found no text among {listed(columns)}; pass the column of texts")
        data = columns[name]
    texts = data.to_list() if hasattr(data, "to_list") else list(data)
    for row, text in enumerate(texts):
        if not isinstance(text, str | bytes):
            raise UserError(f"row {row}, counted from 0, holds {text!r:.40} and no text")
    return texts


def to_frame(columns: Mapping[str, Any], library: Library | None = None) -> Any:
    """Without a library's name, pandas if it is installed, and else polars."""
    import narwhals

    library = library or ("polars" if find_spec("polars") and not find_spec("pandas") else "pandas")
    if not find_spec(library):
        raise UserError(f"this needs {library}: pip install {library}")
    return narwhals.from_dict(dict(columns), backend=library).to_native()


def _cells(column: Any) -> list[Any]:
    cells, gaps = column.to_list(), column.is_null()
    if not gaps.any():
        return list(cells)
    return [None if gap else cell for cell, gap in zip(cells, gaps.to_list(), strict=True)]
