"""What an edge's weight may be."""

import math
from typing import Any

from siftstream.errors import UserError

# Far beyond any real weight, and low enough that no sum of weights overflows.
MAX_WEIGHT = 1e100


def checked_weight(value: Any) -> float:
    try:
        weight = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        weight = math.nan
    if 0 <= weight <= MAX_WEIGHT:
        return weight
    problem = "negative" if weight < 0 else "too large" if weight > 0 else "not a number"
    raise UserError(f"the weight {str(value)[:40]!r} is {problem}")
