"""Choosing and tuning a graph's embedding model. The graph directory keeps its own copy, so it works offline."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from msgspec import structs

from extractors.embedder import DIRECTORY_PREFIX, load_model, save_model
from extractors.embedder_tuning import tune_model
from kg.models import MODELS_SETTING, Models
from kg.workspace import Workspace
from ontology.errors import SafetyKgError

BUILT_IN = "built-in"


def _read_models(workspace: Workspace) -> Models:
    """Return the graph's models with relative paths, as they are stored."""
    if not workspace.has_store:
        return Models()
    with workspace.open_store() as store:
        return store.get_setting(MODELS_SETTING, Models) or Models()


@contextmanager
def _install_model(workspace: Workspace, model: Any | None) -> Iterator[Models]:
    """Yield the graph's models with `model` as the embedder; once the update succeeds, delete other embedders."""
    with workspace.lock():
        directory_name = None if model is None else save_model(model, workspace.directory)
    yield structs.replace(_read_models(workspace), embedder_directory=directory_name)
    with workspace.lock(wait=True):
        current_name = _read_models(workspace).embedder_directory
        for directory in workspace.directory.glob(f"{DIRECTORY_PREFIX}{'[0-9a-f]' * 16}"):
            if directory.name != current_name:
                # Windows cannot delete weights that a reader has mapped; the next change of model deletes them.
                shutil.rmtree(directory, ignore_errors=True)


@contextmanager
def select_embedding_model(workspace: Workspace, name: str | None) -> Iterator[Models | None]:
    """Yield the `models` argument of an update that switches to the hub name or directory `name`, if one is given."""
    if name is None:
        yield None
        return
    if not name.strip():
        raise SafetyKgError(f"--embedding-model is empty. Give a hub name, a directory or {BUILT_IN!r}.")
    with _install_model(workspace, None if name == BUILT_IN else load_model(name, allow_download=True)) as models:
        yield models


def tune_embedding(workspace: Workspace, name: str | None = None, epoch_count: int = 1) -> None:
    """Tune the model `name`, by default the graph's own, on the graph's reports, and embed them with the result."""
    if epoch_count < 1:
        raise SafetyKgError(f"--epochs must be 1 or more, not {epoch_count}.")
    with workspace.read() as snapshot:
        name = name or snapshot.models.embedder_directory
        if not name or name == BUILT_IN:
            raise SafetyKgError("The built-in embedding cannot be tuned. Name a sentence-transformers model: --model.")
        texts = [document.report.text for document in snapshot.store.iterate_documents(snapshot.models.get_version())]
    model = load_model(name, allow_download=True)
    tune_model(model, texts, epoch_count, partial(workspace.progress, "Tuning"))
    with _install_model(workspace, model) as models:
        workspace.update(lambda _: None, models=models)
