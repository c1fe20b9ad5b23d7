"""What can be set for one collection. A lane extends these; its flags give the defaults."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, Field, ValidationError

from siftstream.errors import Refused


class CollectionSettings(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    def with_changes(self, changes: Mapping[str, Any]) -> Self:
        """Raises `Refused`. A value of None changes nothing."""
        known = type(self).model_fields
        if unknown := changes.keys() - known.keys():
            detail = f"there is no setting `{min(unknown)}`; choose from {', '.join(known)}"
            raise Refused("invalid_field", detail)
        given = {name: value for name, value in changes.items() if value is not None}
        try:
            return self.model_validate(self.model_dump() | given)
        except ValidationError as error:
            first = error.errors()[0]
            problem = first["msg"].removeprefix("Value error, ")
            raise Refused("invalid_field", f"`{first['loc'][0]}`: {problem}") from None


class WindowSettings(CollectionSettings, frozen=True):
    """Bounds a collection by its items' age and number; the oldest go first."""

    window_seconds: float = Field(default=0, ge=0, description="Drop older items. 0 keeps all.")
    window_items: int = Field(
        default=0, ge=0, le=2**53, description="Keep this many of the newest. 0 keeps all."
    )
