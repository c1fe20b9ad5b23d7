"""What can be set for one XML collection."""

from pydantic import Field

from siftstream.collections.settings import CollectionSettings
from siftstream.xml.engine.profiles import Profile
from siftstream.xml.settings import LEVEL_HELP, PROFILE_HELP, Settings


class XmlSettings(CollectionSettings, frozen=True):
    profile: Profile = Field(description=PROFILE_HELP)
    level: float = Field(ge=1e-6, le=1, description=LEVEL_HELP)


def defaults(flags: Settings) -> XmlSettings:
    return XmlSettings(profile=flags.xml_profile, level=flags.xml_level)
