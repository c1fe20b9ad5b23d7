"""Errors that users see."""


class UserError(ValueError):
    """A mistake in input or set-up. Its message is one line that names the cause."""


class Refused(UserError):
    """Why a record becomes a dead letter. `cause` is a metric label: one of a few fixed words."""

    def __init__(self, cause: str, detail: str) -> None:
        super().__init__(detail)
        self.cause = cause
        # Set by a replay, which runs a stage away from its own topic.
        self.stage: str | None = None


class Unavailable(Exception):
    """The answer cannot be had just now; asking again soon should work."""
