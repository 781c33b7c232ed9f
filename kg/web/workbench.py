"""The state of one running workbench."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress

from kg.answers import diagram, terms
from kg.answers.diagram_rankings import rank_causes
from kg.revision import MANIFEST_SETTING, Manifest
from kg.view.network import build_network_data
from kg.web.jobs import Job
from kg.web.pending import PendingEdits
from kg.web.security import AccessPolicy
from kg.web.uploads import UploadStore
from kg.workspace import Workspace
from ontology.errors import SafetyKgError

logger = logging.getLogger(__name__)


class Workbench:
    """Everything except `workspace` is held in memory, and is lost when the server stops."""

    def __init__(self, workspace: Workspace, policy: AccessPolicy) -> None:
        self.workspace = workspace
        self.policy = policy
        self.uploads = UploadStore()
        self.pending = PendingEdits()
        self.job: Job | None = None
        self._job_lock = threading.Lock()

    def has_graph(self) -> bool:
        """During the first build the store exists but has no manifest. A store that cannot be opened raises."""
        if not self.workspace.has_store:
            return False
        with self.workspace.open_store() as store:
            return store.get_setting(MANIFEST_SETTING, Manifest) is not None

    def find_manifest(self) -> Manifest | None:
        """Return None if there is no readable graph, so that the base template always renders."""
        with suppress(SafetyKgError), self.workspace.open_store() as store:
            return self.workspace.get_manifest(store)
        return None

    def start_job(self, job: Job, update: Callable[[Workspace], list[str]]) -> None:
        """Run `update` as `job` in a background thread, unless another job is running."""
        with self._job_lock:
            if self.job and self.job.is_running:
                raise SafetyKgError(f"Another update is running ({self.job.title}). Try again when it ends.")
            self.job = job

        def run_job() -> None:
            job.run_update(update, self.workspace.directory)
            self.warm_caches()

        # An update is atomic, so the process may exit while the thread runs.
        threading.Thread(target=run_job, daemon=True).start()

    def warm_caches(self) -> None:
        """Load what the first visit to each page would otherwise wait for."""
        loaders = (
            lambda snapshot: rank_causes(snapshot, "Event", limit=1),
            lambda snapshot: terms.count_terms(snapshot, limit=1),
            lambda snapshot: build_network_data(diagram.build_diagram(snapshot)),
            lambda snapshot: snapshot.revision.vocabulary.linker,
            lambda snapshot: snapshot.models.load_extractor(),
        )
        try:
            if not self.has_graph():
                return
            for load in loaders:
                with self.workspace.read() as snapshot:
                    load(snapshot)
        except SafetyKgError as error:
            logger.warning("Cannot read the graph: %s", error)
