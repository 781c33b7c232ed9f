"""Choosing and tuning a graph's embedding model. The graph directory keeps its own copy, so it works offline."""

from functools import partial
from typing import Any

from msgspec import structs

from extractors.embedder import load_model, save_model
from extractors.embedder_tuning import tune_model
from kg.models import Models
from kg.workspace import Workspace
from ontology.errors import SafetyKgError

BUILT_IN = "built-in"


def _install_model(workspace: Workspace, model: Any | None) -> Models:
    """Save `model` in the graph directory, and return the graph's models with it as the embedder."""
    with workspace.lock():
        directory_name = None if model is None else save_model(model, workspace.directory)
    return structs.replace(workspace.load_stored_models(), embedder_directory=directory_name)


def select_embedding_model(workspace: Workspace, name: str) -> Models:
    """Return the `models` argument of an update that switches to the hub name or directory `name`."""
    if not name.strip():
        raise SafetyKgError(f"--embedding-model is empty. Give a hub name, a directory or {BUILT_IN!r}.")
    return _install_model(workspace, None if name == BUILT_IN else load_model(name, allow_download=True))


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
    workspace.update(lambda _: None, models=_install_model(workspace, model))
