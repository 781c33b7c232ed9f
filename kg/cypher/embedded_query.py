"""A user's query on the embedded engine."""

from contextlib import closing
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

import ladybug

from kg.cypher.request import Request, Result
from kg.cypher.values import build_edge, build_node, build_path
from kg.engines.embedded import open_database
from kg.schema import TABLE_COLUMNS
from ontology.errors import SafetyKgError


def run_query(request: Request) -> Result:
    path = Path(request.graph_path)
    database = open_database(path, path.stat().st_size, read_only=True)
    try:
        with closing(database), ladybug.Connection(database) as connection:
            # Given a string, `execute` interpolates some parameters into it, even inside its literals.
            statement = ladybug.PreparedStatement(connection, request.query, request.parameters)
            result = connection.execute(statement, request.parameters)
            assert isinstance(result, ladybug.QueryResult)
            return result.get_column_names(), [_convert_value(row) for row in islice(result, request.row_limit)]
    except RuntimeError as error:
        raise SafetyKgError(f"The embedded engine reported: {error}") from error


def _format_id(internal_id: dict[str, int]) -> str:
    return f"{internal_id['table']}:{internal_id['offset']}"


def _convert_value(value: Any) -> Any:
    if isinstance(value, list):
        return [_convert_value(item) for item in value]
    if isinstance(value, Decimal):
        # The sum of integers is a 128-bit integer, which arrives as a Decimal.
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    if not isinstance(value, dict):
        return value
    if value.keys() == {"_NODES", "_RELS"}:
        nodes, edges = _convert_value(value["_NODES"]), _convert_value(value["_RELS"])
        # The variable of a variable-length pattern has only the inner nodes. In Neo4j it is a list of edges.
        return build_path(nodes, edges) if len(nodes) > len(edges) else edges
    if isinstance(value.get("_ID"), dict) and (label := value.get("_LABEL")) in TABLE_COLUMNS:
        properties = {name: value.get(name) for name in TABLE_COLUMNS[label]}
        if "_SRC" in value:
            return build_edge(
                _format_id(value["_ID"]), label, _format_id(value["_SRC"]), _format_id(value["_DST"]), properties
            )
        return build_node(_format_id(value["_ID"]), label, properties)
    return {str(name): _convert_value(item) for name, item in value.items()}
