"""The rules lane's flags for `serve`."""

from dataclasses import dataclass

from siftstream.errors import UserError
from siftstream.program.settings import setting

# What is private, or would only restate the verdict.
_NEVER_MINED = ("text", "id", "recipient", "score", "verdict", "model")
_MAX_FIELDS = 20


@dataclass(frozen=True)
class Settings:
    rules_interval: float = setting(60, "Seconds from a table's change to its next run.", min=0.1)
    rules_timeout: float = setting(900, "Seconds after which a table's run is stopped.", min=1)
    rules_window_seconds: float = setting(0, "Drop rows older than this; 0 keeps all.", min=0)
    rules_window_items: int = setting(0, "Keep only this many rows a table; 0 keeps all.", min=0)
    rules_nominal: str = setting(
        "", "Attributes whose numbers are codes, with commas.", metavar="NAMES"
    )
    rules_max_rules: int = setting(100, "The most rules in a list.", min=1, max=1000)
    rules_penalty: float = setting(1, "More gives fewer, shorter rules.", min=0, max=1000)
    rules_why_spam: bool = setting(True, "Mine a sample of the filter's verdicts.")
    rules_why_spam_fields: str = setting(
        "", "More message fields to mine, such as route, with commas.", metavar="NAMES"
    )
    rules_why_spam_seconds: float = setting(86_400, "How long a sampled verdict counts.", min=1)
    rules_why_spam_items: int = setting(
        50_000, "The most sampled verdicts held.", min=100, max=500_000
    )

    def __post_init__(self) -> None:
        fields = listed(self.rules_why_spam_fields)
        if len(fields) > _MAX_FIELDS:
            raise UserError(f"--rules-why-spam-fields takes up to {_MAX_FIELDS} names")
        for name in fields:
            if name.casefold() in _NEVER_MINED:
                raise UserError(f"--rules-why-spam-fields: a message's {name} is never mined")


def listed(names: str) -> list[str]:
    return [name.strip() for name in names.split(",") if name.strip()]
