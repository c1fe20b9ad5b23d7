"""The flags of `serve` that declare sources."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from siftstream.errors import UserError
from siftstream.program.settings import secret, setting


@dataclass(frozen=True)
class SourceSettings:
    sources: Path | None = setting(None, "A TOML file that names topics of your own to read.")
    schema_registry: str = setting("", "Where the schemas of Avro sources are.", metavar="URL")
    schema_registry_login: str = secret("USER:PASSWORD for the schema registry.")

    def __post_init__(self) -> None:
        try:
            url = urlsplit(self.schema_registry or "http://unused")
            is_usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
        except ValueError:
            is_usable = False
        if not is_usable or "@" in url.netloc:
            raise UserError(
                "--schema-registry takes http[s]://HOST[:PORT]; "
                "a login goes in SIFTSTREAM_SCHEMA_REGISTRY_LOGIN"
            )
