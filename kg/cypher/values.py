"""One shape for nodes, edges and paths, whichever engine returned them. Their ids hold only within one answer."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

type Element = dict[str, Any]


def build_node(node_id: str, label: str, properties: Mapping[str, Any]) -> Element:
    return {"kind": "node", "id": node_id, "label": label, "properties": _convert_properties(properties)}


def build_edge(edge_id: str, edge_type: str, source_id: str, target_id: str, properties: Mapping[str, Any]) -> Element:
    ends = {"source": source_id, "target": target_id}
    return {"kind": "edge", "id": edge_id, "type": edge_type, **ends, "properties": _convert_properties(properties)}


def build_path(nodes: Sequence[Element], edges: Sequence[Element]) -> Element:
    return {"kind": "path", "nodes": nodes, "edges": edges}


def _convert_properties(properties: Mapping[str, Any]) -> Any:
    """Neo4j has no null properties, and an embedding is hundreds of numbers that nobody reads."""
    kept = {name: value for name, value in properties.items() if value is not None and name != "embedding"}
    return msgspec.to_builtins(kept, order="sorted")
