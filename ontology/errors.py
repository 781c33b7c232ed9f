"""The root exception, in the lowest layer so that every package can raise it."""


class SafetyKgError(Exception):
    """An error that the user can correct; its message names the bad value and the fix."""
