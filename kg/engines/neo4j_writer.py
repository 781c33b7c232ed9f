"""The statements that sync runs, generated from the schema. Each matches only the nodes that sync wrote."""

from collections.abc import Iterable, Sequence
from typing import Any

import neo4j
import pyarrow as pa

from kg.engines.neo4j_state import LABEL_PREFIX, OWNED_LABELS, STATE_LABEL
from kg.schema import EDGE_TYPES, NODE_TYPES, REPORT, STEP, EdgeType, NodeType

VECTOR_INDEX_NAME = "safety_kg_report_embedding"

type Row = tuple[Any, ...]


def _get_label(node: NodeType) -> str:
    return f"{LABEL_PREFIX}{node.name}"


def _format_node(variable: str, node: NodeType, key_expression: str) -> str:
    return f"({variable}:{_get_label(node)} {{{node.key}: {key_expression}}})"


def create_constraints(session: neo4j.Session) -> None:
    """Constrain only the labels that sync owns, so that a user's Report or Concept nodes are free to repeat a key."""
    for label, key in [(STATE_LABEL, "name"), *((_get_label(node), node.key) for node in NODE_TYPES)]:
        session.run(
            f"CREATE CONSTRAINT {label} IF NOT EXISTS FOR (node:{label}) REQUIRE node.{key} IS UNIQUE"
        ).consume()


def create_vector_index(session: neo4j.Session) -> None:
    """The index is for users' own queries. It has no fixed dimension, so it stays valid after a change of model."""
    session.run(
        f"CREATE VECTOR INDEX {VECTOR_INDEX_NAME} IF NOT EXISTS FOR (report:{_get_label(REPORT)}) ON report.embedding "
        "OPTIONS {indexConfig: {`vector.similarity_function`: 'cosine'}}"
    ).consume()


def fetch_nodes(session: neo4j.Session, node: NodeType, names: Iterable[str]) -> list[Row]:
    """Return the properties `names` of every node of one type."""
    return _fetch_rows(session, f"(item:{_get_label(node)})", [f"item.{name}" for name in names])


def fetch_edges(session: neo4j.Session, edge: EdgeType) -> list[Row]:
    """Return every edge of one type, with the columns of its table."""
    pattern = f"(source:{_get_label(edge.source)})-[item:{edge.name}]->(target:{_get_label(edge.target)})"
    columns = [f"source.{edge.source.key}", f"target.{edge.target.key}", *(f"item.{name}" for name in edge.properties)]
    return _fetch_rows(session, pattern, columns)


def _fetch_rows(session: neo4j.Session, pattern: str, columns: Sequence[str]) -> list[Row]:
    # The driver decodes one list many times faster than as many records.
    (record,) = session.run(f"MATCH {pattern} RETURN collect([{', '.join(columns)}])")
    return [tuple(row) for row in record[0]]


class Writer:
    """The writes of one transaction. `lost_relationship_count` is of users' relationships to deleted nodes."""

    def __init__(self, transaction: neo4j.Transaction) -> None:
        self._transaction = transaction
        self.lost_relationship_count = 0

    def create_nodes(self, node: NodeType, table: pa.Table) -> None:
        self._write_nodes(f"CREATE (node:{node.name}:{_get_label(node)})", node, table)

    def update_nodes(self, node: NodeType, table: pa.Table) -> None:
        """Set the schema's properties in place, which keeps those that users added, and their relationships."""
        self._write_nodes(f"MATCH {_format_node('node', node, f'row.{node.key}')}", node, table)

    def _write_nodes(self, clause: str, node: NodeType, table: pa.Table) -> None:
        if not table.num_rows:
            return
        scalars = ", ".join(f"{name}: row.{name}" for name, kind in node.properties.items() if kind != "vector")
        # The procedure stores 32-bit components, where SET would store 64-bit ones.
        vectors = "".join(
            f" WITH node, row CALL db.create.setNodeVectorProperty(node, '{name}', row.{name})"
            for name, kind in node.properties.items()
            if kind == "vector"
        )
        self._run(f"UNWIND $rows AS row {clause} SET node += {{{scalars}}}{vectors}", rows=table.to_pylist())

    def delete_nodes(self, node: NodeType, keys: Sequence[Any]) -> None:
        if not keys:
            return
        match = f"UNWIND $keys AS key MATCH {_format_node('node', node, 'key')}"
        (record,) = self._transaction.run(
            f"{match} MATCH (node)-[edge]-(other) "
            "WHERE NOT (type(edge) IN $types AND any(label IN labels(other) WHERE label IN $labels)) "
            "RETURN count(DISTINCT edge)",
            keys=keys,
            types=[edge.name for edge in EDGE_TYPES],
            labels=OWNED_LABELS,
        )
        self.lost_relationship_count += record[0]
        self._run(f"{match} DETACH DELETE node", keys=keys)

    def create_edges(self, edge: EdgeType, table: pa.Table) -> None:
        if not table.num_rows:
            return
        # Grouping looks each target up once: a concept or a term is the target of many rows.
        names = ["source", *edge.properties]
        groups = table.group_by("target").aggregate([(name, "list") for name in names])
        properties = ", ".join(f"{name}: row.{name}_list[index]" for name in edge.properties)
        self._run(
            f"UNWIND $rows AS row MATCH {_format_node('target', edge.target, 'row.target')} "
            "UNWIND range(0, size(row.source_list) - 1) AS index "
            f"MATCH {_format_node('source', edge.source, 'row.source_list[index]')} "
            f"CREATE (source)-[:{edge.name} {{{properties}}}]->(target)",
            rows=groups.to_pylist(),
        )

    def delete_edges(self, edge: EdgeType, source_keys: Sequence[Any]) -> None:
        """Delete the edges of one type from the nodes with `source_keys` to synced nodes."""
        if source_keys:
            source = _format_node("source", edge.source, "key")
            pattern = f"{source}-[edge:{edge.name}]->(:{_get_label(edge.target)})"
            self._run(f"UNWIND $keys AS key MATCH {pattern} DELETE edge", keys=source_keys)

    def fetch_steps(self, id_ranges: Sequence[tuple[int, int]]) -> list[Row]:
        """Return the id, concept and text of the steps in the half-open `id_ranges`."""
        query = (
            f"UNWIND $ranges AS bounds MATCH (step:{_get_label(STEP)}) "
            f"WHERE bounds[0] <= step.{STEP.key} < bounds[1] RETURN step.{STEP.key}, step.concept, step.text"
        )
        return [tuple(record) for record in self._transaction.run(query, ranges=id_ranges)] if id_ranges else []

    def renumber_steps(self, new_ids: dict[int, int]) -> None:
        """Assign temporary negative ids first, because a new id may still belong to another step."""
        moves = [(old_id, new_id) for old_id, new_id in new_ids.items() if old_id != new_id]
        query = f"UNWIND $moves AS move MATCH {_format_node('step', STEP, 'move[0]')} SET step.{STEP.key} = move[1]"
        if moves:
            self._run(query, moves=[(old_id, -1 - new_id) for old_id, new_id in moves])
            self._run(query, moves=[(-1 - new_id, new_id) for _, new_id in moves])

    def clear_digests(self) -> None:
        """Force every report to be rewritten, by this sync or by one that resumes it."""
        self._run(f"MATCH (report:{_get_label(REPORT)}) REMOVE report.digest")

    def lock_state(self) -> str | None:
        """Take the write lock of the state node until the transaction ends, and return its token."""
        query = f"MERGE (state:{STATE_LABEL} {{name: 'state'}}) SET state.updated = datetime() RETURN state.token"
        (record,) = self._transaction.run(query)
        return record[0] and str(record[0])

    def update_state(self, **properties: object) -> None:
        self._run(f"MATCH (state:{STATE_LABEL}) SET state += $properties", properties=properties)

    def _run(self, query: str, **parameters: Any) -> None:
        self._transaction.run(query, parameters).consume()
