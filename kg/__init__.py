"""A knowledge graph of incident, near-miss and hazard reports."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ontology.errors import SafetyKgError

if TYPE_CHECKING:
    from kg.api import SafetyGraph, open_graph
    from kg.correcting import AddLink, AddStep, RejectLink, RejectStep, RelabelStep

__all__ = [
    "AddLink",
    "AddStep",
    "RejectLink",
    "RejectStep",
    "RelabelStep",
    "SafetyGraph",
    "SafetyKgError",
    "open_graph",
]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `kg --help` does not load the graph engine.
    if name not in __all__:
        raise AttributeError(f"module 'kg' has no attribute {name!r}")
    return getattr(import_module("kg.api" if name in ("SafetyGraph", "open_graph") else "kg.correcting"), name)
