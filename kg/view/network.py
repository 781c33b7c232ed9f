"""A diagram as the nodes and edges of a pyvis network, which static/diagram.js draws."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec

from kg.answers.diagram_types import Diagram
from kg.view.layout import COLUMN_WIDTH, ROW_HEIGHT, compute_layout

STATIC_DIRECTORY = Path(__file__).with_name("static")
TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")
LIBRARY_FILE = "vis-network.min.js"


def find_library_directory() -> Path:
    """Return the directory of the vis-network script that pyvis bundles, without the cost of importing pyvis."""
    module_spec = find_spec("pyvis")
    assert module_spec and module_spec.origin
    return Path(module_spec.origin).parent / "lib" / "vis-9.1.2"


def build_network_data(diagram: Diagram) -> dict[str, Any]:
    """Return JSON-ready data, in which each node and edge has its counts and quotes under `data`."""
    from pyvis.network import Network

    positions, lanes = compute_layout(diagram)
    network = Network(directed=True)
    for node, (x, y) in zip(diagram.nodes, positions, strict=True):
        network.add_node(node.id, label=node.label, x=x, y=y, data=msgspec.to_builtins(node))
    for index, edge in enumerate(diagram.edges):
        suffix = f"{edge.source}:{edge.target}" if diagram.kind == "overview" else index
        network.add_edge(edge.source, edge.target, id=f"{edge.kind}:{suffix}", data=msgspec.to_builtins(edge))
    return {
        "kind": diagram.kind,
        "title": diagram.title,
        "notes": diagram.notes,
        "lanes": msgspec.to_builtins(lanes),
        "column_width": COLUMN_WIDTH,
        "row_height": ROW_HEIGHT,
        "nodes": network.nodes,
        "edges": network.edges,
    }
