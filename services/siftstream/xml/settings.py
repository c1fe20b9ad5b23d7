"""The XML lane's flags for `serve`."""

from dataclasses import dataclass

from siftstream.program.settings import setting
from siftstream.xml.engine.profiles import DEFAULT_LEVEL, DEFAULT_PROFILE, Profile, check_level

PROFILE_HELP = "Compare XML by its names (structure), or by its paths and values (content)."
LEVEL_HELP = "XML documents at a distance below this, from 0 to 1, are in one cluster."


@dataclass(frozen=True)
class Settings:
    xml_profile: Profile = setting(DEFAULT_PROFILE, PROFILE_HELP)
    xml_level: float = setting(DEFAULT_LEVEL, LEVEL_HELP)

    def __post_init__(self) -> None:
        check_level(self.xml_level)
