"""Neo4j as the engine of the questions. It answers only while it holds the current revision, complete."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from neo4j.time import Date

from kg.engines.neo4j_connection import Neo4jSettings, open_session
from kg.engines.neo4j_state import GRAPH_ID_SETTING, SyncState, read_state, restrict_to_owned_nodes
from kg.revision import Revision
from kg.store import Store
from ontology.errors import SafetyKgError
from queries.graph import Graph, Record


class Neo4jEngine:
    """Runs the product's queries on the graph that the sync with `state` wrote, from any thread."""

    name = "neo4j"

    def __init__(self, settings: Neo4jSettings, state: SyncState) -> None:
        self.settings = settings
        self.state = state

    def run(self, query: str, parameters: Mapping[str, Any]) -> list[Record]:
        with open_session(self.settings, "READ") as session:
            return [
                {name: value.to_native() if isinstance(value, Date) else value for name, value in record.items()}
                for record in session.run(restrict_to_owned_nodes(query), dict(parameters))
            ]

    @contextmanager
    def check_unchanged(self) -> Iterator[None]:
        """Raise if the graph has changed by the end of the block: Neo4j shows a reader each commit at once."""
        try:
            yield
        finally:
            if _fetch_state(self.settings) != (self.state, self.state.node_count):
                raise SafetyKgError(
                    f"The graph in Neo4j at {self.settings.uri} changed during the question. "
                    "Ask again when `kg sync` has finished."
                )


def _fetch_state(settings: Neo4jSettings) -> tuple[SyncState, int]:
    with open_session(settings, "READ") as session:
        return read_state(session)


def _describe_mismatch(state: SyncState, node_count: int, graph_id: str | None, revision: str) -> str | None:
    if not state.graph_id:
        return "holds no safety-kg graph. Run `kg sync`"
    if state.graph_id != graph_id:
        return "holds another safety-kg graph. Check --graph and NEO4J_URI, or run `kg sync --replace`"
    if not state.is_complete:
        return "holds an incomplete graph: a sync is running or was interrupted. Wait for it, or run `kg sync`"
    if state.revision != revision:
        return "holds another revision of this graph. Run `kg sync`"
    if state.node_count != node_count:
        return f"holds {node_count:,} nodes of this graph, not the {state.node_count:,} that were synced. Run `kg sync`"
    return None


@contextmanager
def open_neo4j_graph(store: Store, revision: Revision) -> Iterator[Graph]:
    """Yield `revision` on Neo4j, and check before and after the block that the server holds all of it."""
    settings = Neo4jSettings.from_environment()
    state, node_count = _fetch_state(settings)
    graph_id = store.get_setting(GRAPH_ID_SETTING, str)
    if mismatch := _describe_mismatch(state, node_count, graph_id, revision.manifest.revision):
        raise SafetyKgError(f"Neo4j at {settings.uri} {mismatch}.")
    engine = Neo4jEngine(settings, state)
    with engine.check_unchanged():
        # Each sync has a new token, so results that were cached while one ran are never used again.
        name = f"neo4j/{state.token}/{hash(settings)}"
        yield revision.get_cached(name, lambda: Graph(engine, revision.vocabulary.ontology))
