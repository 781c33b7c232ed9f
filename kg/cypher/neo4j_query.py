"""A user's query on Neo4j. It sees the whole database, with the user's own nodes."""

from itertools import islice
from typing import Any

from neo4j.graph import Node, Path, Relationship
from neo4j.time import Date, DateTime, Duration, Time
from neo4j.vector import Vector

from kg.cypher.request import Request, Result
from kg.cypher.values import build_edge, build_node, build_path
from kg.engines.neo4j_connection import Neo4jSettings, open_session
from kg.engines.neo4j_state import OWNED_LABELS


def run_query(request: Request) -> Result:
    with open_session(Neo4jSettings.from_environment(), "READ") as session:
        # The transaction is never committed. Its timeout stops the server's work if this process is killed.
        transaction = session.begin_transaction(timeout=request.timeout)
        result = transaction.run(request.query, request.parameters)
        return list(result.keys()), [_convert_value(list(record)) for record in islice(result, request.row_limit)]


def _convert_value(value: Any) -> Any:
    match value:
        case Node():
            label = ":".join(sorted(value.labels.difference(OWNED_LABELS)))
            return build_node(value.element_id, label, _convert_value(dict(value)))
        case Relationship():
            source_id, target_id = (node.element_id if node is not None else "" for node in value.nodes)
            return build_edge(value.element_id, value.type, source_id, target_id, _convert_value(dict(value)))
        case Path():
            return build_path(_convert_value(value.nodes), _convert_value(value.relationships))
        case Date() | DateTime() | Time() | Vector():
            return value.to_native()
        case Duration():
            return value.iso_format()
        case list() | tuple():
            return [_convert_value(item) for item in value]
        case dict():
            return {name: _convert_value(item) for name, item in value.items()}
    return value
