"""The nodes, edges and paths in the result of a user's query, as a diagram."""

from collections.abc import Iterator, Mapping
from typing import Any

from kg.answers.answer import format_count
from kg.answers.diagram_types import Diagram, Edge, Node

MAX_NODE_COUNT = 100
MAX_DETAIL_LENGTH = 400
_ELEMENT_KEYS = {
    "node": {"kind", "id", "label", "properties"},
    "edge": {"kind", "id", "type", "source", "target", "properties"},
}


def _iterate_elements(value: Any, kind: str) -> Iterator[Mapping[str, Any]]:
    if isinstance(value, dict) and value.get("kind") == kind and value.keys() == _ELEMENT_KEYS[kind]:
        if isinstance(value["properties"], dict):
            yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _iterate_elements(item, kind)


def _build_node(element: Mapping[str, Any]) -> Node:
    properties, node_type = element["properties"], str(element["label"])
    names = ("id",) if node_type == "Report" else ("label", "concept", "text", "value", "id")
    return Node(
        id=str(element["id"]),
        label=str(next((properties[name] for name in names if properties.get(name)), node_type)),
        group=str(properties.get("phase", node_type)),
        details=[f"{name}: {value}"[:MAX_DETAIL_LENGTH] for name, value in properties.items()],
    )


def build_element_diagram(rows: list[dict[str, Any]]) -> Diagram:
    """Draw the first `MAX_NODE_COUNT` nodes in `rows`, and the edges in `rows` that join them."""
    all_nodes = {str(element["id"]): element for element in _iterate_elements(rows, "node")}
    nodes = {node_id: _build_node(all_nodes[node_id]) for node_id in list(all_nodes)[:MAX_NODE_COUNT]}
    all_edges = {str(element["id"]): element for element in _iterate_elements(rows, "edge")}
    edges = [
        Edge(source=source, target=target, kind="relation", label=str(element["type"]))
        for element in all_edges.values()
        if (source := str(element["source"])) in nodes and (target := str(element["target"])) in nodes
    ]
    note = (
        f"Drawn: {len(nodes):,} of {format_count(len(all_nodes), 'node')} and "
        f"{len(edges):,} of {format_count(len(all_edges), 'edge')} in these rows."
    )
    return Diagram("free", "Query result", [], list(nodes.values()), edges, [note])
