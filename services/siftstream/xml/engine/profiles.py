"""What documents are compared by. This loads without NumPy, for the command line's help."""

import re
from collections.abc import Sequence
from typing import Final, Literal, get_args

from siftstream.errors import UserError

Profile = Literal["structure", "content"]
DEFAULT_PROFILE: Final = "structure"
DEFAULT_LEVEL = 0.8

# Such as "product=@sku", or "stock=@shop,item/id" for a key of two fields; blanks part several.
Keys = str | Sequence[str]
_NAME = r"[^\W\d][\w.:-]*"
_FIELD = rf"(?:\.|(?:{_NAME}/){{0,2}}@?{_NAME})"
_KEY = re.compile(rf"({_NAME})=({_FIELD}(?:,{_FIELD}){{0,2}})")


def is_by_content(profile: str) -> bool:
    if profile not in get_args(Profile):
        raise UserError(f"the profile must be structure or content, unlike {profile!r}")
    return profile == "content"


def check_level(level: float) -> None:
    if not 1e-6 <= level <= 1:
        raise UserError(f"the level must be above 0 and at most 1, unlike {level}")


def parse_keys(keys: Keys) -> dict[str, list[str]]:
    """The fields of each element's key."""
    parsed = {}
    for key in (keys if isinstance(keys, str) else " ".join(keys)).split():
        if not (found := _KEY.fullmatch(key)):
            raise UserError(
                "a key is an element and up to three fields, as in product=@sku, item=guid or "
                f"stock=@shop,item/id, unlike {key!r}"
            )
        parsed[found[1]] = found[2].split(",")
    return parsed
