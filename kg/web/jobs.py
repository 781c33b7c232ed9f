"""Updates that run in the background, one at a time, while pages keep answering."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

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

    def start(self, work: Callable[[], list[str]], finish: Callable[[], None]) -> None:
        """Run `work`, then `finish` whatever its outcome. An update is atomic, so an exit may interrupt it."""

        def run_work() -> None:
            try:
                self.lines = work()
            except (SafetyKgError, OSError) as error:
                self.error = str(error)
            except Exception as error:
                logger.exception("%s failed", self.title)
                self.error = f"Unexpected {type(error).__name__}; the server's log has the details."
            self.is_running = False
            finish()

        threading.Thread(target=run_work, daemon=True).start()
