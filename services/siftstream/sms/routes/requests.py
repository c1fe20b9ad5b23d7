"""What the operator's routes take."""

import re
import time
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import HTTPException, Query
from pydantic import BeforeValidator, Field, StrictStr

from siftstream.sms.routes.common import MAX_LIST

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_YEAR_2500 = 16_725_225_600


def _moment(direction: int, value: Any) -> Any:
    """Seconds since 1970, ISO 8601, or a span from now such as 90m, 2h or 7d."""
    if not isinstance(value, str) or re.fullmatch(r"[\d.]+", value):
        return value
    if span := re.fullmatch(r"(\d{1,9}) ?([smhd])", value):
        return max(0, time.time() + direction * int(span[1]) * _SECONDS[span[2]])
    try:
        # A plus in a query arrives as a space.
        moment = datetime.fromisoformat(re.sub(r"(T\S+) ", r"\1+", value))
    except ValueError:
        raise ValueError("give seconds since 1970, ISO 8601, or a span such as 2h") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _as_list(value: Any) -> Any:
    if isinstance(value, list) and len(value) > MAX_LIST:
        raise HTTPException(413, f"a list may hold {MAX_LIST:,} items")
    return value if isinstance(value, list) else [value]


def _as_text(value: Any) -> Any:
    return str(value) if type(value) is int else value


Seconds = Annotated[float, Field(ge=0, le=_YEAR_2500)]
Past = Annotated[Seconds, BeforeValidator(lambda value: _moment(-1, value))]
Future = Annotated[Seconds, BeforeValidator(lambda value: _moment(1, value))]
Name = Annotated[StrictStr, Field(max_length=4000), BeforeValidator(_as_text)]
# Unlike a union of the two, it reports what is wrong with the form that was sent.
OneOrMore = BeforeValidator(_as_list)

SearchText = Annotated[str, Query(max_length=200)]
Offset = Annotated[int, Query(ge=0)]
