"""An engine-independent format for nodes, edges and paths. Their ids are valid only within one answer."""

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
    """Omit nulls, which Neo4j does not store, and the embedding, which is too long to print."""
    selected = {name: value for name, value in properties.items() if value is not None and name != "embedding"}
    return msgspec.to_builtins(selected, order="sorted")
