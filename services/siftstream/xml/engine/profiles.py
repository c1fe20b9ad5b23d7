"""What documents are compared by. This loads without NumPy, for the command line's help."""

from typing import Final, Literal, get_args

from siftstream.errors import UserError

Profile = Literal["structure", "content"]
DEFAULT_PROFILE: Final = "structure"
DEFAULT_LEVEL = 0.8


def is_by_content(profile: str) -> bool:
    if profile not in get_args(Profile):
        raise UserError(f"the profile must be structure or content, unlike {profile!r}")
    return profile == "content"


def check_level(level: float) -> None:
    if not 1e-6 <= level <= 1:
        raise UserError(f"the level must be above 0 and at most 1, unlike {level}")
