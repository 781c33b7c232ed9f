"""Fixtures for tests on a real Neo4j server. One server runs for the whole session."""

import pytest

import kg
from tests.neo4j_server import Neo4jServer, get_jar_directory
from tests.support import skip_unless_ci


@pytest.fixture(scope="session")
def neo4j_server(tmp_path_factory):
    if not get_jar_directory().is_dir():
        skip_unless_ci("the Neo4j server is missing: run `python -m tests.neo4j_server`")
    with Neo4jServer(tmp_path_factory.mktemp("neo4j")) as server:
        yield server


@pytest.fixture(autouse=True)
def clear_neo4j_environment(monkeypatch):
    """Keep every test away from a server that the developer has configured."""
    for name in ("NEO4J_URI", "NEO4J_USERNAME", "NEO4J_PASSWORD", "NEO4J_DATABASE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def query_neo4j(neo4j_server, clear_neo4j_environment, monkeypatch):
    """Point the product at the server, and return a function that runs any statement there, as a user would."""
    for name, value in neo4j_server.environment.items():
        monkeypatch.setenv(name, value)
    with neo4j_server.open_driver() as driver:
        yield lambda query, **parameters: [tuple(row) for row in driver.execute_query(query, parameters).records]


@pytest.fixture
def empty_neo4j(query_neo4j):
    query_neo4j("MATCH (node) DETACH DELETE node")


@pytest.fixture
def neo4j_example_graph(example_directory, query_neo4j):
    """The example graph on the engine "neo4j". It is synced again only after another test replaced it."""
    graph = kg.open_graph(example_directory, engine="neo4j")
    try:
        with graph.workspace.read():
            pass
    except kg.SafetyKgError:
        query_neo4j("MATCH (node) DETACH DELETE node")
        graph.sync()
    return graph


@pytest.fixture(params=["embedded", "neo4j"])
def engine_graph(request):
    """The example graph on each engine."""
    return request.getfixturevalue("example_graph" if request.param == "embedded" else "neo4j_example_graph")
