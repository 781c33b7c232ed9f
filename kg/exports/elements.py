"""The tables of a revision as a stream of nodes and edges with attributes."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from kg.schema import EDGE_TYPES, NODE_TYPES
from kg.tables import read_tables
from kg.workspace import Workspace

if TYPE_CHECKING:
    import networkx as nx
    import pyarrow as pa

    from kg.tables import Tables

type Attributes = dict[str, Any]

# These serve only the engines.
INTERNAL_PROPERTIES = ("digest", "embedding", "history")
_CHUNK_SIZE = 10_000


def load_tables(workspace: Workspace) -> Tables:
    """Return the tables without internal properties, sorted so that equal graphs give equal files."""
    with workspace.read() as snapshot:
        tables = read_tables(snapshot.revision.directory)
    sort_columns = {node.name: [node.key] for node in NODE_TYPES}
    for name, table in tables.items():
        public_table = table.select([column for column in table.column_names if column not in INTERNAL_PROPERTIES])
        order = sort_columns.get(name, ["source", "target"])
        tables[name] = public_table.sort_by([(column, "ascending") for column in order])
    return tables


def iterate_rows(table: pa.Table) -> Iterator[Attributes]:
    """Yield each row without its nulls."""
    for batch in table.to_batches(_CHUNK_SIZE):
        for row in batch.to_pylist():
            yield {name: value for name, value in row.items() if value is not None}


def iterate_nodes(tables: Tables) -> Iterator[tuple[str, Attributes]]:
    """Yield each node's id, which is TYPE:KEY, and its attributes."""
    for node in NODE_TYPES:
        for row in iterate_rows(tables[node.name]):
            yield f"{node.name}:{row[node.key]}", {"node_type": node.name, **row}


def iterate_edges(tables: Tables) -> Iterator[tuple[str, str, Attributes]]:
    """Yield the ids of each edge's source and target, and its attributes."""
    for edge in EDGE_TYPES:
        for row in iterate_rows(tables[edge.name]):
            source, target = f"{edge.source.name}:{row.pop('source')}", f"{edge.target.name}:{row.pop('target')}"
            yield source, target, {"edge_type": edge.name, **row}


def build_networkx_graph(workspace: Workspace) -> nx.MultiDiGraph[str]:
    import networkx as nx

    tables = load_tables(workspace)
    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    graph.add_nodes_from(iterate_nodes(tables))
    graph.add_edges_from(iterate_edges(tables))
    return graph
