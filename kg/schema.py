"""The node and edge types that every back end and export is written from."""

from dataclasses import dataclass, field
from typing import Literal

type PropertyType = Literal["string", "integer", "float", "date", "vector"]


@dataclass(frozen=True)
class NodeType:
    """The first of `properties` is the primary key."""

    name: str
    properties: dict[str, PropertyType]

    @property
    def key(self) -> str:
        return next(iter(self.properties))


@dataclass(frozen=True)
class EdgeType:
    """An edge table has the columns `source` and `target`, which hold primary keys, then `properties`."""

    name: str
    source: NodeType
    target: NodeType
    properties: dict[str, PropertyType] = field(default_factory=dict)


REPORT = NodeType(
    "Report",
    {
        "key": "integer",
        "id": "string",
        "text": "string",
        "date": "date",
        "language": "string",
        "source": "string",
        "sequence": "string",
        # Changes whenever the report, its steps, or any edge that starts at them does.
        "digest": "string",
        "embedding": "vector",
    },
)
STEP = NodeType(
    "Step",
    {
        # A property has one type on all nodes: Ladybug crashes on a path through nodes that disagree.
        "key": "integer",
        "id": "string",
        "position": "integer",
        "phase": "string",
        "text": "string",
        "confidence": "float",
        "concept": "string",
        "history": "string",
    },
)
CONCEPT = NodeType("Concept", {"id": "string", "label": "string", "kind": "string"})
TERM = NodeType("Term", {"id": "string", "text": "string", "type": "string", "language": "string"})
VALUE = NodeType("Value", {"id": "string", "field": "string", "value": "string"})

NODE_TYPES = (REPORT, STEP, CONCEPT, TERM, VALUE)
EDGE_TYPES = (
    EdgeType("HAS_STEP", REPORT, STEP),
    EdgeType("NEXT", STEP, STEP),
    EdgeType("CAUSES", STEP, STEP, {"confidence": "float"}),
    EdgeType("LEADS_TO", STEP, STEP, {"hops": "integer"}),
    EdgeType("INSTANCE_OF", STEP, CONCEPT),
    EdgeType("INVOLVES", STEP, TERM),
    EdgeType("MENTIONS", REPORT, TERM),
    EdgeType("HAS_VALUE", REPORT, VALUE),
    EdgeType("DENOTES", TERM, CONCEPT),
    EdgeType("BROADER", CONCEPT, CONCEPT),
    EdgeType("HAS_HAZARD", CONCEPT, CONCEPT),
    EdgeType("FOLLOWED_BY", CONCEPT, CONCEPT, {"count": "integer", "probability": "float"}),
)
TABLE_COLUMNS: dict[str, dict[str, PropertyType]] = {node.name: node.properties for node in NODE_TYPES} | {
    edge.name: {
        "source": edge.source.properties[edge.source.key],
        "target": edge.target.properties[edge.target.key],
        **edge.properties,
    }
    for edge in EDGE_TYPES
}
