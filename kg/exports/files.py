"""Writes an export to a file atomically."""

import tempfile
from pathlib import Path

from kg.exports.elements import load_tables
from kg.exports.graphml import format_graphml
from kg.exports.turtle import format_turtle
from kg.workspace import Workspace
from ontology.errors import SafetyKgError

FORMATTERS = {".ttl": format_turtle, ".graphml": format_graphml}


def export_graph(workspace: Workspace, path: Path) -> None:
    """Write the graph in the format of the extension of `path`. A failure leaves an existing file as it was."""
    if not (format_tables := FORMATTERS.get(path.suffix.lower())):
        raise SafetyKgError(f"Cannot export to {path.name!r}: use the extension .ttl (Turtle) or .graphml (GraphML).")
    try:
        # On the file system of `path`, so that the rename is atomic.
        with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as directory:
            partial_path = Path(directory, path.name)
            with partial_path.open("w", encoding="utf-8", newline="") as file:
                file.writelines(format_tables(load_tables(workspace)))
            partial_path.replace(path)
    except OSError as error:
        raise SafetyKgError(f"Cannot write {path}: {error.strerror}.") from error
