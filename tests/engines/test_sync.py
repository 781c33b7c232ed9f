import shutil
from collections import Counter

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import astuple

import kg
from kg import RejectStep, SafetyKgError
from kg.engines import neo4j_sync
from kg.engines.neo4j_reports import match_steps
from kg.projection import project_store
from kg.schema import EDGE_TYPES, NODE_TYPES
from tests.neo4j_server import find_free_port

REPORTS = {
    "1": "The rigger slipped on oil, fell from the platform and broke his hip.",
    "2": "Zorana Quillfeather was driving a forklift when it struck a rack.",
    "3": "A corroded pipe leaked ammonia.\x01 The plant was shut down.",
    "4": "The welder's sparks ignited a rag, and the fire was put out.",
}


def add_reports(graph, texts, source="log", **columns):
    frame = pd.DataFrame({"id": list(texts), "text": list(texts.values()), **columns})
    graph.add_reports(frame, id="id", text="text", source=source)


def count_rows(rows):
    return Counter(tuple(tuple(cell) if isinstance(cell, list) else cell for cell in row) for row in rows)


@pytest.fixture
def graph(empty_graph, empty_neo4j, monkeypatch):
    monkeypatch.setattr(neo4j_sync, "REPORT_BATCH_SIZE", 2)
    add_reports(empty_graph, REPORTS, site=["North", "Quay", "North", "North"], date=["2024-05-01", "", "", ""])
    return kg.open_graph(empty_graph.workspace.directory, engine="neo4j")


@pytest.fixture
def assert_synced(query_neo4j):
    """Compare every row in Neo4j with a fresh projection of the store."""

    def compare_tables(graph):
        with graph.workspace.read() as snapshot:
            tables = project_store(snapshot.store, snapshot.revision.manifest.model)
        queries = {
            node.name: (f"(item:{node.name}:SafetyKg{node.name})", [], node.properties) for node in NODE_TYPES
        } | {
            edge.name: (
                f"(a)-[item:{edge.name}]->(b)",
                [f"a.{edge.source.key}", f"b.{edge.target.key}"],
                edge.properties,
            )
            for edge in EDGE_TYPES
        }
        for name, (pattern, ends, properties) in queries.items():
            rows = query_neo4j(f"MATCH {pattern} RETURN {', '.join([*ends, *(f'item.{p}' for p in properties)])}")
            rows = [[cell.to_native() if hasattr(cell, "to_native") else cell for cell in row] for row in rows]
            assert count_rows(rows) == count_rows(row.values() for row in tables[name].to_pylist()), name

    return compare_tables


def open_with_hook(graph, hook):
    """Return `graph` with a sync that calls `hook` after its first batch of reports."""

    def report_progress(stage, done_count, total_count):
        if stage == "Syncing reports" and done_count == 2:
            hook()

    return kg.open_graph(graph.workspace.directory, progress=report_progress)


def test_sends_only_what_changed(graph, assert_synced, query_neo4j):
    assert astuple(graph.sync()) == (4, 4, 0, 0, 0)
    assert_synced(graph)
    assert query_neo4j("SHOW VECTOR INDEXES YIELD name") == [("safety_kg_report_embedding",)]
    state = query_neo4j("MATCH (state:SafetyKgSync) RETURN properties(state)")
    assert astuple(graph.sync()) == (4, 0, 0, 0, 0)
    assert query_neo4j("MATCH (state:SafetyKgSync) RETURN properties(state)") == state

    texts = {"1": "The rigger cut his hand on a wire.", "5": "A drum fell off a truck."}
    add_reports(graph, texts, site=["North", "North"], date=["", ""])
    graph.remove_reports("2")
    with pytest.raises(SafetyKgError, match=r"another revision.*kg sync"):
        graph.get_stats()
    assert astuple(graph.sync()) == (4, 1, 1, 1, 0)
    assert_synced(graph)
    values = query_neo4j("MATCH (node) WHERE NOT node:Concept RETURN properties(node)")
    assert "quillfeather" not in str(values).lower()

    graph.remove_reports(["1", "3", "4", "5"])
    assert graph.sync().removed_count == 4
    assert_synced(graph)
    assert graph.get_stats().report_count == 0


def test_long_text_in_a_second_column(graph, assert_synced):
    add_reports(graph, REPORTS, remarks=["x" * 12_000] * 4)
    graph.sync()
    assert_synced(graph)


def test_keeps_what_users_added(graph, assert_synced, query_neo4j):
    query_neo4j("CREATE (:Report {id: '1', key: 1}), (:Concept {id: 'fire'}), (:Concept {id: 'fire'})")
    graph.sync()
    last_step = graph.get_report("1").steps[-1]
    query_neo4j(
        "CREATE (audit:Audit) WITH audit MATCH (report:SafetyKgReport {id: '1'})-[:HAS_STEP]->(step {position: $last}) "
        "SET report.owner = 'HSE' CREATE (audit)-[:COVERS]->(report), (audit)-[:COVERS]->(step)",
        last=last_step.number - 1,
    )
    graph.correct_reports([RejectStep("1", 1)])
    assert astuple(graph.sync()) == (4, 0, 1, 0, 0)
    assert_synced(graph)
    covered = query_neo4j("MATCH (:Audit)-[:COVERS]->(node) RETURN node.owner, node.concept, node.position")
    assert set(covered) == {("HSE", None, None), (None, last_step.concept, last_step.number - 2)}

    # Another source's report 1 takes the same key, but not the user's relationships.
    graph.remove_reports("1")
    add_reports(graph, {"1": "A ladder broke."}, source="other")
    assert graph.sync().lost_relationship_count == 2
    graph.sync(replace=True)
    foreign = query_neo4j("MATCH (node) WHERE size(labels(node)) = 1 AND NOT node:SafetyKgSync RETURN node.id")
    assert Counter(foreign) == {("1",): 1, ("fire",): 2, (None,): 1}


def test_refuses_another_graph_unless_replacing(graph, assert_synced, tmp_path):
    other = kg.open_graph(tmp_path / "other", engine="neo4j")
    add_reports(other, {"1": "A ladder broke."})
    with pytest.raises(SafetyKgError, match=r"no safety-kg graph.*kg sync"):
        other.get_stats()
    graph.sync()
    for call in (other.sync, other.get_stats):
        with pytest.raises(SafetyKgError, match=r"another safety-kg graph.*--replace"):
            call()
    assert_synced(graph)
    other.sync(replace=True)
    assert_synced(other)


def test_next_sync_finishes_an_interrupted_one(graph, assert_synced):
    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        open_with_hook(graph, interrupt).sync()
    for call in (graph.get_stats, lambda: graph.run_cypher("RETURN 1")):
        with pytest.raises(SafetyKgError, match=r"incomplete.*kg sync"):
            call()
    assert graph.sync().added_count == 2
    assert_synced(graph)


def test_later_sync_stops_an_earlier_one(graph, assert_synced, tmp_path):
    graph.sync()
    copy = kg.open_graph(shutil.copytree(graph.workspace.directory, tmp_path / "copy"), engine="neo4j")
    copy.remove_reports(["1", "2", "3"])
    with pytest.raises(SafetyKgError, match="Another sync took over"):
        open_with_hook(graph, copy.sync).sync(replace=True)
    assert_synced(copy)


def test_question_fails_if_a_sync_ran_during_it(graph):
    graph.sync()
    with pytest.raises(SafetyKgError, match="changed during the question"), graph.workspace.read():
        graph.sync(replace=True)
    assert graph.get_stats().report_count == 4


def test_repairs_nodes_that_a_user_deleted(graph, assert_synced, query_neo4j):
    graph.sync()
    query_neo4j("MATCH (:Step)-[:INSTANCE_OF]->(concept) WITH concept LIMIT 1 DETACH DELETE concept")
    with pytest.raises(SafetyKgError, match="kg sync"):
        graph.get_stats()
    graph.sync()
    assert_synced(graph)


def test_next_sync_resumes_after_a_server_crash(graph, assert_synced, neo4j_server):
    try:
        with pytest.raises(SafetyKgError, match=r"lost during the sync.*kg sync"):
            open_with_hook(graph, neo4j_server.kill).sync()
    finally:
        neo4j_server.start()
    with pytest.raises(SafetyKgError, match="incomplete"):
        graph.get_stats()
    graph.sync()
    assert_synced(graph)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("NEO4J_PASSWORD", "wrong-secret", "rejected the password"),
        ("NEO4J_PASSWORD", "", "NEO4J_PASSWORD is not set"),
        ("NEO4J_URI", "", "NEO4J_URI is not set"),
        ("NEO4J_URI", "bolt://127.0.0.1:{port}", "Check that the server is running"),
        ("NEO4J_URI", "http://127.0.0.1:{port}", "not a Bolt address"),
        ("NEO4J_URI", "bolt://neo4j:wrong-secret@127.0.0.1:{port}", "must not hold credentials"),
        ("NEO4J_DATABASE", "absent", "absent"),
    ],
)
def test_wrong_setting_is_named(neo4j_example_graph, monkeypatch, name, value, message):
    monkeypatch.setenv(name, value.format(port=find_free_port()))
    for call in (neo4j_example_graph.sync, neo4j_example_graph.get_stats):
        with pytest.raises(SafetyKgError, match=message) as caught:
            call()
        assert "wrong-secret" not in str(caught.value)


def test_command_keeps_the_password_out_of_output_and_files(graph, neo4j_server, run_kg):
    directory = graph.workspace.directory
    result = run_kg("sync", "--graph", directory, "--format", "json")
    assert result.rows[0]["added_count"] == 4
    assert "Syncing reports" in result.stderr
    contents = [path.read_bytes() for path in directory.rglob("*") if path.is_file()]
    assert neo4j_server.password.encode() not in b"".join([*contents, (result.stdout + result.stderr).encode()])


@given(st.lists(st.sampled_from("abc")), st.lists(st.sampled_from("abc")))
def test_steps_are_matched_one_to_one_by_content(old_concepts, new_concepts):
    old_steps, new_steps = ([(i, c, "") for i, c in enumerate(concepts)] for concepts in (old_concepts, new_concepts))
    new_ids = match_steps(old_steps, new_steps)
    assert all(old_concepts[old_id] == new_concepts[new_id] for old_id, new_id in new_ids.items())
    assert len(set(new_ids.values())) == (Counter(old_concepts) & Counter(new_concepts)).total()
