"""The state of an update that runs in a background thread."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from kg.workspace import Workspace
from ontology.errors import SafetyKgError

logger = logging.getLogger(__name__)


@dataclass
class Job:
    """`success_url` and `failure_url` are where the user goes afterwards; `lines` describe the result."""

    title: str
    success_url: str
    failure_url: str
    stage: str = "Reading"
    done_count: int = 0
    total_count: int = 0
    lines: list[str] = field(default_factory=list)
    error: str | None = None
    is_running: bool = True

    def record_progress(self, stage: str, done_count: int, total_count: int) -> None:
        self.stage, self.done_count, self.total_count = stage, done_count, total_count

    def run_update(self, update: Callable[[Workspace], list[str]], directory: Path) -> None:
        """Run `update` on the graph in `directory`, and record its progress and its result or error."""
        try:
            self.lines = update(Workspace(directory, progress=self.record_progress))
        except (SafetyKgError, OSError) as error:
            self.error = str(error)
        except Exception as error:
            logger.exception("%s failed", self.title)
            self.error = f"Unexpected {type(error).__name__}; the server's log has the details."
        self.is_running = False
