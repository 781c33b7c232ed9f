"""A graph directory: consistent reads, and updates that take effect whole or not at all."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from typing import Literal

from extractors.extraction import Extraction
from kg.models import MODELS_SETTING, Models
from kg.progress import Progress, ignore_progress
from kg.revision import MANIFEST_SETTING, Manifest, Revision, delete_unpublished_revisions, publish_revision
from kg.snapshot import Snapshot
from kg.store import Store
from kg.vocabulary import Vocabulary, build_vocabulary, load_vocabulary
from ontology.errors import SafetyKgError
from queries.graph import Graph

type EngineName = Literal["embedded", "neo4j"]

STORE_FILE = "store.sqlite"
LOCK_FILE = "update.lock"
CHECKPOINT_INTERVAL_SECONDS = 1.0


class Workspace:
    """Any number of processes may read a directory while one updates it."""

    def __init__(self, directory: Path, engine: EngineName = "embedded", progress: Progress = ignore_progress) -> None:
        self.directory = directory.expanduser().absolute()
        self.engine = engine
        self.progress = progress
        self._revision: Revision | None = None

    @property
    def has_store(self) -> bool:
        return (self.directory / STORE_FILE).is_file()

    @contextmanager
    def open_store(self) -> Iterator[Store]:
        """Open the existing store, for reading."""
        if not self.has_store:
            raise self._create_no_graph_error()
        with Store.open(self.directory / STORE_FILE) as store, store.transaction():
            yield store

    def load_vocabulary(self) -> Vocabulary:
        """Return the user's vocabulary; with no graph, that is the built-in ontology."""
        if not self.has_store:
            return build_vocabulary()
        with self.open_store() as store:
            return load_vocabulary(store)

    def load_stored_models(self) -> Models:
        """Return the graph's models, with relative paths; with no graph, those are the shipped ones."""
        if not self.has_store:
            return Models()
        with self.open_store() as store:
            return store.get_setting(MODELS_SETTING, Models) or Models()

    def load_models(self) -> Models:
        return self.load_stored_models().resolve_paths(self.directory)

    def get_manifest(self, store: Store) -> Manifest:
        if (manifest := store.get_setting(MANIFEST_SETTING, Manifest)) is None:
            raise self._create_no_graph_error()
        return manifest

    def get_models(self, store: Store) -> Models:
        return (store.get_setting(MODELS_SETTING, Models) or Models()).resolve_paths(self.directory)

    @contextmanager
    def read(self) -> Iterator[Snapshot]:
        """Yield the latest revision. An update cannot commit meanwhile, so keep the block short."""
        while True:
            with self.open_store() as store:
                manifest, models = self.get_manifest(store), self.get_models(store)
                if manifest.is_usable(self.directory, models.get_version()):
                    revision = self._revision
                    if revision is None or revision.manifest.revision != manifest.revision:
                        revision = self._revision = Revision(self.directory, manifest, load_vocabulary(store))
                    with self._open_graph(store, revision) as graph:
                        yield Snapshot(store, revision, graph, models)
                    return
            self.update(lambda _: None, wait=True)

    def _open_graph(self, store: Store, revision: Revision) -> AbstractContextManager[Graph]:
        if self.engine == "embedded":
            return nullcontext(revision.embedded_graph)
        if self.engine != "neo4j":
            raise SafetyKgError(f"Unknown engine {self.engine!r}. Use 'embedded' or 'neo4j'.")
        from kg.engines.neo4j_engine import open_neo4j_graph

        return open_neo4j_graph(store, revision)

    @contextmanager
    def lock(self, *, wait: bool = False) -> Iterator[None]:
        """Exclude other updates. The operating system releases the lock of a killed process."""
        from filelock import FileLock, Timeout

        try:
            self.directory.mkdir(parents=True, exist_ok=True)
            with FileLock(self.directory / LOCK_FILE, timeout=-1 if wait else 0):
                yield
        except Timeout as error:
            raise SafetyKgError(f"Another update of {self.directory} is running. Try again when it ends.") from error
        except OSError as error:
            raise SafetyKgError(f"Cannot update {self.directory}: {error}.") from error

    def update[T](
        self,
        change: Callable[[Store], T],
        *,
        texts: Iterable[str] = (),
        models: Models | None = None,
        scheduler: str | None = None,
        erase: bool = False,
        wait: bool = False,
    ) -> T:
        """Run `change` in a transaction, and publish its result as a new revision.

        Args:
            change: Edits the store. If it raises, nothing changes.
            texts: The texts of the reports that `change` adds. Their extractions are saved first, as they
                finish, so that an interrupted update resumes.
            models: Replaces the graph's models.
            scheduler: The address of a Dask scheduler to extract on.
            erase: Whether `change` deletes data that must leave no trace in any file.
            wait: Whether to wait for another update rather than fail.
        """
        with self.lock(wait=wait), Store.open(self.directory / STORE_FILE) as store:
            resolved_models = models.resolve_paths(self.directory) if models else self.get_models(store)
            version = resolved_models.get_version()
            manifest = store.get_setting(MANIFEST_SETTING, Manifest)
            delete_unpublished_revisions(self.directory, manifest)
            self._extract_missing(store, texts, resolved_models, scheduler)
            try:
                with store.transaction():
                    change_count = store.change_count
                    result = change(store)
                    if models:
                        store.put_setting(MODELS_SETTING, models)
                    if manifest and manifest.model != version:
                        store.delete_model_extractions(manifest.model)
                    previous = manifest if manifest and manifest.is_usable(self.directory, version) else None
                    if store.change_count != change_count or not previous:
                        publish_revision(store, self.directory, version, previous, self.progress, erase=erase)
            finally:
                delete_unpublished_revisions(self.directory, store.get_setting(MANIFEST_SETTING, Manifest))
            if models:
                models.delete_other_directories(self.directory)
            if erase:
                store.vacuum()
            return result

    def _extract_missing(self, store: Store, texts: Iterable[str], models: Models, scheduler: str | None) -> None:
        from kg.extraction import extract_texts

        version = models.get_version()
        new_texts = {text: None for text in texts if not store.has_extraction(text, version)}
        stored_keys = [
            key for key in store.list_unextracted_keys(version) if store.get_report(key).text not in new_texts
        ]
        if not (total_count := len(stored_keys) + len(new_texts)):
            return
        self.progress("Extracting", 0, total_count)
        missing_texts = chain((store.get_report(key).text for key in stored_keys), new_texts)
        unsaved: list[tuple[str, Extraction]] = []
        checkpoint_time = time.monotonic()
        with closing(extract_texts(missing_texts, models, scheduler)) as results:
            for done_count, result in enumerate(results, 1):
                unsaved.append(result)
                if time.monotonic() - checkpoint_time >= CHECKPOINT_INTERVAL_SECONDS:
                    with store.transaction():
                        store.add_extractions(version, unsaved)
                    unsaved, checkpoint_time = [], time.monotonic()
                    self.progress("Extracting", done_count, total_count)
        with store.transaction():
            store.add_extractions(version, unsaved)
        self.progress("Extracting", total_count, total_count)

    def _create_no_graph_error(self) -> SafetyKgError:
        return SafetyKgError(f"There is no graph in {self.directory}. Run `kg build FILE`, or set --graph.")
