"""Errors that are the user's to fix."""


class UserError(ValueError):
    """A mistake in input or set-up. Its message is one line that names the cause."""
