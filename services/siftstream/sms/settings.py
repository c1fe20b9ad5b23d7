"""The SMS lane's settings."""

from dataclasses import dataclass
from pathlib import Path

from siftstream.settings import setting


@dataclass(frozen=True)
class Settings:
    sms_model: Path | None = setting(None, "A model from `sms train`. Without it, the starter.")
    sms_threshold: float | None = setting(
        None, "The score from which a message is spam. Without it, the model's own.", min=0, max=1
    )
