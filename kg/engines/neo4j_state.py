"""The labels that mark synced nodes in a shared database, and the node that records the state of the last sync."""

import re

import msgspec
import neo4j
from msgspec import Struct

from kg.schema import NODE_TYPES

# Each node has the label of its type, and that label with this prefix. Only the second proves that sync wrote it.
LABEL_PREFIX = "SafetyKg"
STATE_LABEL = f"{LABEL_PREFIX}Sync"
OWNED_LABELS = [f"{LABEL_PREFIX}{node.name}" for node in NODE_TYPES]
GRAPH_ID_SETTING = "graph_id"

_SCHEMA_LABEL = re.compile(rf"(\(\w*:)({'|'.join(node.name for node in NODE_TYPES)})\b")
# Neo4j keeps a count for each label, so this reads no node.
_STATE_QUERY = " UNION ALL ".join(
    [
        f"MATCH (state:{STATE_LABEL}) RETURN properties(state) AS state, 0 AS node_count",
        *(
            f"MATCH (node:{label}) WITH count(node) AS node_count RETURN null AS state, node_count"
            for label in OWNED_LABELS
        ),
    ]
)


class SyncState(Struct, frozen=True):
    """The properties of the state node; the defaults describe a database that was never synced.

    Attributes:
        graph_id: The random identity of the graph directory.
        revision: The revision that the last sync wrote, or is writing.
        format: The `Manifest.format` of that revision.
        token: Unique to the last sync that started. A sync stops when it finds another one here.
        is_complete: Whether that sync finished.
        node_count: The number of synced nodes when it finished.
    """

    graph_id: str = ""
    revision: str = ""
    format: str = ""
    token: str = ""
    is_complete: bool = False
    node_count: int = 0


def restrict_to_owned_nodes(query: str) -> str:
    """Return one of the product's queries with labels that match only the nodes that sync wrote."""
    return _SCHEMA_LABEL.sub(rf"\1{LABEL_PREFIX}\2", query)


def read_state(runner: neo4j.Session | neo4j.Transaction) -> tuple[SyncState, int]:
    """Return the recorded state, and the number of synced nodes that the database holds now."""
    records = list(runner.run(_STATE_QUERY))
    properties: dict[str, object] = next((record["state"] for record in records if record["state"]), {})
    return msgspec.convert(properties, SyncState), sum(record["node_count"] for record in records)
