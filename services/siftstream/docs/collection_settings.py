"""What can be set for one collection of documents."""

from pydantic import Field, field_validator

from siftstream.collections.settings import WindowSettings
from siftstream.docs.engine.languages import Language
from siftstream.docs.engine.options import MAX_CLUSTERS


class DocsSettings(WindowSettings, frozen=True):
    clusters: int | None = Field(ge=1, le=MAX_CLUSTERS, description="Null finds their number.")
    language: str = Field(description="Such as en or id, or auto.")

    @field_validator("language")
    @classmethod
    def _is_known(cls, language: str) -> str:
        if language != "auto":
            Language.named(language)
        return language
