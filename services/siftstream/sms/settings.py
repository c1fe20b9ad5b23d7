"""The SMS lane's settings."""

from dataclasses import dataclass
from pathlib import Path

from siftstream.program.settings import setting
from siftstream.sms.gateways.smpp.settings import SmppSettings


@dataclass(frozen=True)
class Settings(SmppSettings):
    sms_model: Path | None = setting(
        None, "The model to use until one is published. Without it, the starter."
    )
    sms_threshold: float | None = setting(
        None, "The score from which a message is spam. Without it, the model's own.", min=0, max=1
    )
    sms_region: str = setting(
        "", "The country of senders' numbers that have no country code, such as GB.", metavar="CODE"
    )
    sms_part_wait: float = setting(
        5.0, "Seconds that a part of a long message waits for the next one.", min=0, max=3600
    )
