"""Progress on standard error: a bar on a terminal, otherwise one line for each stage or `LOG_INTERVAL_SECONDS`."""

import sys
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

LOG_INTERVAL_SECONDS = 10


class ProgressDisplay:
    """A `kg.progress.Progress`; a stage ends when all of its units are done."""

    def __init__(self) -> None:
        self._bar: Progress | None = None
        self._stage = ""
        self._log_time = 0.0

    def __call__(self, stage: str, done_count: int, total_count: int) -> None:
        is_new_stage, self._stage = stage != self._stage, stage
        if sys.stderr.isatty():
            self._update_bar(done_count, total_count)
        elif is_new_stage or time.monotonic() - self._log_time >= LOG_INTERVAL_SECONDS:
            sys.stderr.write(f"{stage}: {done_count:,} of {total_count:,}\n")
            self._log_time = time.monotonic()

    def _update_bar(self, done_count: int, total_count: int) -> None:
        if self._bar is None:
            import atexit

            from rich.console import Console
            from rich.progress import MofNCompleteColumn, Progress

            columns = (*Progress.get_default_columns(), MofNCompleteColumn())
            self._bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._bar.add_task(self._stage)
            self._bar.start()
            # An error during a stage would otherwise leave the cursor hidden.
            atexit.register(self._bar.stop)
        self._bar.update(self._bar.task_ids[0], description=self._stage, completed=done_count, total=total_count)
        if done_count >= total_count:
            self._bar.stop()
            self._bar = None
