"""Bringing Neo4j up to the current revision, by writing only the differences.

A report is written in one transaction with its steps and edges, so its stored digest always describes them. That
is all that a sync needs to finish an interrupted one.
"""

import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import batched
from typing import Any

import neo4j
import pyarrow as pa
from msgspec import Struct

from kg.engines.neo4j_connection import Neo4jSettings, open_session
from kg.engines.neo4j_reports import REPORT_NODES, ReportTables, delete_reports, write_reports
from kg.engines.neo4j_state import GRAPH_ID_SETTING, read_state
from kg.engines.neo4j_writer import Row, Writer, create_constraints, create_vector_index, fetch_edges, fetch_nodes
from kg.progress import Progress
from kg.revision import Manifest
from kg.schema import EDGE_TYPES, NODE_TYPES, REPORT, EdgeType, NodeType
from kg.tables import Tables, list_rows, read_tables, select_rows
from kg.workspace import Workspace
from ontology.errors import SafetyKgError

REPORT_BATCH_SIZE = 500
SHARED_BATCH_SIZE = 5000

_SHARED_NODES = [node for node in NODE_TYPES if node not in REPORT_NODES]
_SHARED_EDGES = [edge for edge in EDGE_TYPES if edge.source in _SHARED_NODES]


class SyncSummary(Struct):
    """Numbers of reports; `lost_relationship_count` is of users' own relationships to nodes that were deleted."""

    report_count: int
    added_count: int = 0
    updated_count: int = 0
    removed_count: int = 0
    lost_relationship_count: int = 0


def sync_graph(workspace: Workspace, *, replace: bool = False) -> SyncSummary:
    """Write the graph to Neo4j. `replace` overwrites another safety-kg graph, and rewrites every report."""
    settings = Neo4jSettings.from_environment()
    # Reading rebuilds a revision that is out of date, which needs the lock.
    with Workspace(workspace.directory, progress=workspace.progress).read():
        pass
    with workspace.lock(), open_session(settings, "WRITE") as session:
        with workspace.open_store() as store:
            manifest = workspace.get_manifest(store)
            if (graph_id := store.get_setting(GRAPH_ID_SETTING, str)) is None:
                store.put_setting(GRAPH_ID_SETTING, graph_id := uuid.uuid4().hex)
        sync = _Sync(session, manifest, workspace.progress)
        if sync.claim_database(graph_id, settings.uri, replace=replace):
            try:
                sync.write_tables(read_tables(manifest.get_directory(workspace.directory)))
            except neo4j.exceptions.GqlError as error:
                raise SafetyKgError(_describe_interruption(settings.uri, error)) from error
        return sync.summary


def _describe_interruption(uri: str, error: Exception) -> str:
    if isinstance(error, neo4j.exceptions.Neo4jError):
        return f"Neo4j at {uri} stopped the sync: {error.message} Run `kg sync` again to finish it."
    return (
        f"The connection to Neo4j at {uri} was lost during the sync. When the server is running, run `kg sync` again."
    )


def _group_by_source(rows: Sequence[Row]) -> dict[Any, list[Row]]:
    groups = defaultdict(list)
    for row in sorted(rows, key=lambda row: row[1]):
        groups[row[0]].append(row)
    return groups


class _Sync:
    def __init__(self, session: neo4j.Session, manifest: Manifest, progress: Progress) -> None:
        self.summary = SyncSummary(manifest.report_count)
        self._session = session
        self._manifest = manifest
        self._progress = progress
        self._token = uuid.uuid4().hex

    def claim_database(self, graph_id: str, uri: str, *, replace: bool) -> bool:
        """Mark the graph incomplete and store the token. Return False, with nothing changed, if it is up to date."""
        create_constraints(self._session)
        with self._session.begin_transaction() as transaction:
            writer = Writer(transaction)
            writer.lock_state()
            state, node_count = read_state(transaction)
            if state.graph_id != graph_id and (state.graph_id or node_count) and not replace:
                raise SafetyKgError(
                    f"Neo4j at {uri} holds another safety-kg graph. Check --graph and NEO4J_URI, or overwrite that "
                    "graph with `kg sync --replace`."
                )
            is_damaged = state.is_complete and state.node_count != node_count
            if replace or is_damaged or state.format != self._manifest.format:
                writer.clear_digests()
            elif state.is_complete and state.revision == self._manifest.revision:
                transaction.rollback()
                return False
            writer.update_state(
                graph_id=graph_id,
                revision=self._manifest.revision,
                format=self._manifest.format,
                token=self._token,
                is_complete=False,
            )
        return True

    def write_tables(self, tables: Tables) -> None:
        shared_tables: list[NodeType | EdgeType] = [*_SHARED_NODES, *_SHARED_EDGES]
        obsolete_keys = {}
        for index, table in enumerate(shared_tables, 1):
            if isinstance(table, NodeType):
                obsolete_keys[table.name] = self._write_shared_nodes(table, tables[table.name])
            else:
                self._write_shared_edges(table, tables[table.name])
            self._progress("Syncing the vocabulary", index, len(shared_tables))
        self._write_reports(tables)
        # Obsolete nodes are deleted last: until now, a report with a valid digest may have had an edge to one.
        for node in _SHARED_NODES:
            for keys in batched(obsolete_keys[node.name], SHARED_BATCH_SIZE, strict=False):
                with self._open_writer() as writer:
                    writer.delete_nodes(node, keys)
        # Building the index once is faster than updating it for each batch of a first sync.
        create_vector_index(self._session)
        with self._open_writer() as writer:
            writer.update_state(is_complete=True, node_count=sum(tables[node.name].num_rows for node in NODE_TYPES))

    @contextmanager
    def _open_writer(self) -> Iterator[Writer]:
        """Yield a transaction that can commit only while no later sync has started."""
        with self._session.begin_transaction() as transaction:
            writer = Writer(transaction)
            if writer.lock_state() != self._token:
                raise SafetyKgError("Another sync took over the Neo4j database. When it ends, run `kg sync` again.")
            yield writer
        self.summary.lost_relationship_count += writer.lost_relationship_count

    def _write_shared_nodes(self, node: NodeType, table: pa.Table) -> list[Any]:
        """Create and update nodes, and return the keys of those that `table` does not have."""
        stored = {row[0]: row for row in fetch_nodes(self._session, node, node.properties)}
        rows = {row[0]: row for row in list_rows(table)}
        changed_keys = [key for key, row in rows.items() if stored.get(key) != row]
        for keys in batched(changed_keys, SHARED_BATCH_SIZE, strict=False):
            new_keys, stored_keys = [key for key in keys if key not in stored], [key for key in keys if key in stored]
            with self._open_writer() as writer:
                writer.create_nodes(node, select_rows(table, table[node.key], new_keys))
                writer.update_nodes(node, select_rows(table, table[node.key], stored_keys))
        return [key for key in stored if key not in rows]

    def _write_shared_edges(self, edge: EdgeType, table: pa.Table) -> None:
        stored, rows = _group_by_source(fetch_edges(self._session, edge)), _group_by_source(list_rows(table))
        changed_keys = [key for key in stored | rows if stored.get(key) != rows.get(key)]
        for keys in batched(changed_keys, SHARED_BATCH_SIZE, strict=False):
            with self._open_writer() as writer:
                writer.delete_edges(edge, [key for key in keys if key in stored])
                writer.create_edges(edge, select_rows(table, table["source"], keys))

    def _write_reports(self, tables: Tables) -> None:
        names = ["key", "source", "digest"]
        rows = {row[0]: row for row in list_rows(tables[REPORT.name].select(names))}
        stored = {row[0]: row for row in fetch_nodes(self._session, REPORT, names)}
        # A key comes from the id alone, so with another source it is another report.
        kept_keys = {key for key, source, _ in stored.values() if key in rows and rows[key][1] == source}
        removed_keys = sorted(stored.keys() - kept_keys)
        changed_keys = sorted(key for key, row in rows.items() if stored.get(key) != row)
        self.summary.removed_count = len(removed_keys)
        self.summary.added_count = len(rows) - len(kept_keys)
        self.summary.updated_count = len(changed_keys) - self.summary.added_count

        report_tables = ReportTables(tables, changed_keys)
        done_count, total_count = 0, len(removed_keys) + len(changed_keys)
        for keys in batched(removed_keys, REPORT_BATCH_SIZE, strict=False):
            with self._open_writer() as writer:
                delete_reports(writer, keys)
            done_count += len(keys)
            self._progress("Syncing reports", done_count, total_count)
        for keys in batched(changed_keys, REPORT_BATCH_SIZE, strict=False):
            with self._open_writer() as writer:
                write_reports(writer, report_tables, keys, [key for key in keys if key in kept_keys])
            done_count += len(keys)
            self._progress("Syncing reports", done_count, total_count)
