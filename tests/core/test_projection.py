"""An update reuses the previous revision, and must give the same graph as a projection from nothing."""

from collections import Counter
from random import Random

import kg
from kg.projection import project_store
from kg.schema import EDGE_TYPES, NODE_TYPES
from kg.tables import find_added_rows, list_rows, read_tables
from tests.support import write_csv

FALL = "A roofer slipped on wet sheets and fell four metres."
LEAK = "Ammonia leaked from a corroded pipe."
FIRE = "Sparks from welding ignited oily rags."


def assert_engine_holds_tables(engine, tables):
    def count_rows(query):
        rows = (record.values() for record in engine.run(query, {}))
        return Counter(map(repr, map(tuple, rows)))

    for node in NODE_TYPES:
        columns = ", ".join(f"n.`{name}`" for name in node.properties)
        assert count_rows(f"MATCH (n:{node.name}) RETURN {columns}") == Counter(map(repr, list_rows(tables[node.name])))
    for edge in EDGE_TYPES:
        columns = ", ".join([f"a.{edge.source.key}", f"b.{edge.target.key}", *(f"r.`{n}`" for n in edge.properties)])
        # The engine stores each direction of an edge separately.
        for join_order in ("(a JOIN r) JOIN b", "(b JOIN r) JOIN a"):
            pattern = f"(a:{edge.source.name})-[r:{edge.name}]->(b:{edge.target.name})"
            actual = count_rows(f"MATCH {pattern} HINT {join_order} RETURN {columns}")
            assert actual == Counter(map(repr, list_rows(tables[edge.name]))), (edge.name, join_order)


def assert_projection_is_current(graph):
    with graph.workspace.read() as snapshot:
        expected_tables = project_store(snapshot.store, snapshot.revision.manifest.model)
        for name, table in read_tables(snapshot.revision.directory).items():
            assert table.equals(expected_tables[name]), name
        assert_engine_holds_tables(snapshot.graph.engine, expected_tables)
    return expected_tables


def test_each_kind_of_update_equals_a_new_projection(graph_copy, tmp_path):
    sites = ["ASHMERE WORKS"] * 60
    for change in (
        lambda: graph_copy.add_reports(write_csv(tmp_path / "a.csv", id=["EX-001"], description=[FIRE], shift=["A"])),
        lambda: graph_copy.add_reports(write_csv(tmp_path / "b.csv", description=[LEAK] * len(sites), site=sites)),
        lambda: graph_copy.add_reports(write_csv(tmp_path / "a.csv", id=["EX-001"], description=[FALL], shift=["B"])),
        lambda: graph_copy.correct_reports([kg.RejectStep("EX-002", 1)]),
        lambda: graph_copy.undo_corrections([1]),
        lambda: graph_copy.remove_reports(["a.csv:EX-001", "EX-003"]),
    ):
        change()
        assert_projection_is_current(graph_copy)


def test_appended_reports_equal_a_new_projection(graph_copy, tmp_path):
    rng, previous = Random(0), assert_projection_is_current(graph_copy)
    sentences = [FALL, LEAK, FIRE, "Nothing to report.", "The zorbital sander kicked back and cut his left thumb."]
    for index in range(4):
        texts = [" ".join(rng.sample(sentences, rng.randint(1, 3))) for _ in range(rng.randint(1, 5))]
        ids = [f"{index}-{number}" for number in range(len(texts))]
        graph_copy.add_reports(write_csv(tmp_path / f"{index}.csv", id=ids, description=texts))
        tables = assert_projection_is_current(graph_copy)
        assert sorted(find_added_rows(previous, tables)["Report"]["id"].to_pylist()) == ids
        assert find_added_rows(tables, previous) is None
        previous = tables
