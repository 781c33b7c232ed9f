"""How long operations report their progress."""

from collections.abc import Callable

# Called with the name of a stage, the units done and the units in all.
type Progress = Callable[[str, int, int], None]


def ignore_progress(stage: str, done_count: int, total_count: int) -> None:
    """The `Progress` that shows nothing."""
