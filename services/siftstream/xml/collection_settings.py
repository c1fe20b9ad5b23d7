"""What can be set for one XML collection."""

from pydantic import Field, field_validator

from siftstream.collections.settings import CollectionSettings
from siftstream.errors import UserError
from siftstream.xml.engine.profiles import Profile, parse_keys
from siftstream.xml.settings import LEVEL_HELP, PROFILE_HELP, Settings

KEYS_HELP = "Match repeated elements by these keys, such as `product=@sku item=guid`."


class XmlSettings(CollectionSettings, frozen=True):
    profile: Profile = Field(description=PROFILE_HELP)
    level: float = Field(ge=1e-6, le=1, description=LEVEL_HELP)
    keys: str = Field(default="", max_length=10_000, description=KEYS_HELP)

    @field_validator("keys", mode="before")
    @classmethod
    def _as_one_string(cls, keys: object) -> object:
        keys = " ".join(map(str, keys)) if isinstance(keys, list) else keys
        if isinstance(keys, str):
            try:
                parse_keys(keys)
            except UserError as error:
                raise ValueError(str(error)) from None
        return keys


def defaults(flags: Settings) -> XmlSettings:
    return XmlSettings(profile=flags.xml_profile, level=flags.xml_level)
