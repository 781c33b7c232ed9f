"""The node and edge tables of a published revision, read back from its graph file.

That is several times faster than projecting the store again, and is by construction the same revision.
"""

from collections.abc import Collection
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ladybug
import pyarrow as pa
import pyarrow.compute as pc

from kg.engines.embedded import open_database
from kg.schema import EDGE_TYPES, NODE_TYPES, EdgeType, NodeType

if TYPE_CHECKING:
    from kg.projection import Tables


def _build_query(table: NodeType | EdgeType) -> str:
    columns = [f"item.`{name}` AS `{name}`" for name in table.properties]
    if isinstance(table, NodeType):
        return f"MATCH (item:{table.name}) RETURN {', '.join(columns)}"
    columns = [f"source.{table.source.key} AS source", f"target.{table.target.key} AS target", *columns]
    pattern = f"(source:{table.source.name})-[item:{table.name}]->(target:{table.target.name})"
    return f"MATCH {pattern} RETURN {', '.join(columns)}"


def read_tables(graph_path: Path) -> Tables:
    """Return a table for each name in `TABLE_COLUMNS`, with its rows in no defined order."""
    tables = {}
    database = open_database(graph_path, graph_path.stat().st_size, read_only=True)
    with closing(database), ladybug.Connection(database) as connection:
        for table in (*NODE_TYPES, *EDGE_TYPES):
            result = connection.execute(_build_query(table))
            assert isinstance(result, ladybug.QueryResult)
            with result:
                tables[table.name] = result.get_as_arrow()
    return tables


def select_rows(table: pa.Table, column: pa.Array | pa.ChunkedArray, values: Collection[Any]) -> pa.Table:
    """Return the rows of `table` at which `column` holds one of `values`."""
    return table.filter(pc.is_in(column, pa.array(values, column.type)))


def list_rows(table: pa.Table) -> list[tuple[Any, ...]]:
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))
