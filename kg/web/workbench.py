"""The state of one running workbench."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress

from kg.answers import diagram, overview, terms
from kg.revision import Manifest
from kg.view.network import build_network_data
from kg.web.jobs import Job
from kg.web.pending import PendingEdits
from kg.web.security import AccessPolicy
from kg.web.uploads import UploadStore
from kg.workspace import Workspace
from ontology.errors import SafetyKgError

logger = logging.getLogger(__name__)


class Workbench:
    """Everything but `workspace` lives in memory, and ends with the server."""

    def __init__(self, workspace: Workspace, policy: AccessPolicy) -> None:
        self.workspace = workspace
        self.policy = policy
        self.uploads = UploadStore()
        self.pending = PendingEdits()
        self.job: Job | None = None
        self._job_lock = threading.Lock()

    def find_manifest(self) -> Manifest | None:
        """Return None where there is no graph yet."""
        with suppress(SafetyKgError), self.workspace.open_store() as store:
            return self.workspace.get_manifest(store)
        return None

    def start_job(self, job: Job, update: Callable[[Workspace], list[str]]) -> None:
        """Run `update` in the background, on a workspace that reports its progress to `job`."""
        with self._job_lock:
            if self.job and self.job.is_running:
                raise SafetyKgError(f"Another update is running ({self.job.title}). Try again when it ends.")
            self.job = job
        job.start(lambda: update(Workspace(self.workspace.directory, progress=job.record_progress)), self.warm_caches)

    def warm_caches(self) -> None:
        """Load what the first visit to each page would otherwise wait for."""
        loaders = (
            overview.get_stats,
            lambda snapshot: terms.count_terms(snapshot, limit=1),
            lambda snapshot: build_network_data(diagram.build_diagram(snapshot)),
            lambda snapshot: snapshot.revision.vocabulary.linker,
            lambda snapshot: snapshot.models.load_extractor(),
        )
        try:
            for load in loaders if self.find_manifest() else ():
                with self.workspace.read() as snapshot:
                    load(snapshot)
        except SafetyKgError as error:
            logger.warning("Cannot read the graph: %s", error)
