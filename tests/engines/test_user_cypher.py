import datetime
import json

import numpy as np
import psutil
import pytest

from kg import SafetyKgError
from kg.cypher import runner
from kg.cypher.runner import run_cypher

SLOW_QUERY = "MATCH (a:Step), (b:Step), (c:Step), (d:Step) WHERE a.key + b.key + c.key + d.key = 1 RETURN count(*)"


def test_binds_parameters_and_returns_plain_values(engine_graph):
    frame = engine_graph.run_cypher(
        "MATCH (r:Report) WHERE r.id IN $ids AND r.date >= $day AND NOT r.text CONTAINS 'to_json($text) load' "
        "RETURN r.id AS id, r.date AS day, $text AS text, sum(2) AS load",
        {"ids": np.array(["EX-001", "EX-002"]), "day": datetime.date(2024, 1, 4), "text": "'; \\ 安全"},
    )
    assert frame.to_dict("records") == [
        {"id": "EX-002", "day": datetime.date(2024, 1, 5), "text": "'; \\ 安全", "load": 2}
    ]


def test_parameter_is_never_interpolated_into_a_literal(engine_graph):
    frame = engine_graph.run_cypher("RETURN 'to_json($value)' AS literal, $value AS value", {"value": '"x"'})
    assert frame.to_dict("records") == [{"literal": "to_json($value)", "value": '"x"'}]


def test_nodes_edges_and_paths_have_the_same_format_on_both_engines(engine_graph):
    query = (
        "MATCH (report:Report {id: 'EX-001'})-[edge:HAS_STEP]->(step:Step {position: 0}) "
        "MATCH path = (step)-[link:NEXT]->(second:Step) MATCH (step)-[chain:NEXT*2..2]->(:Step) "
        "RETURN report, edge, step, link, second, path, chain, {item: [step]} AS nested"
    )
    (row,) = json.loads(json.dumps(run_cypher(engine_graph.workspace, query).rows))
    report, step, edge = row["report"], row["step"], row["edge"]
    assert (report["kind"], report["label"], report["properties"]["date"]) == ("node", "Report", "2024-01-03")
    assert "embedding" not in report["properties"]
    ends = {"source": report["id"], "target": step["id"]}
    assert edge == {"kind": "edge", "id": edge["id"], "type": "HAS_STEP", **ends, "properties": {}}
    assert row["path"] == {"kind": "path", "nodes": [step, row["second"]], "edges": [row["link"]]}
    assert [item["type"] for item in row["chain"]] == ["NEXT", "NEXT"]
    assert row["nested"] == {"item": [step]}


def test_path_through_several_types_of_node(engine_graph):
    query = "MATCH path = (:Report {id: 'EX-001'})-[:HAS_STEP]->(:Step {position: 0})-[:INSTANCE_OF]->() RETURN path"
    (row,) = run_cypher(engine_graph.workspace, query).rows
    concept = engine_graph.get_report("EX-001").steps[0].concept
    assert [node["properties"]["id"] for node in row["path"]["nodes"]] == ["EX-001", "EX-001/0", concept]


def test_rows_past_the_limit_are_reported(engine_graph):
    query = "UNWIND range(1, 3) AS number RETURN number"
    assert run_cypher(engine_graph.workspace, query, limit=3).notes == []
    with pytest.warns(UserWarning, match="row limit of 2"):
        assert engine_graph.run_cypher(query, limit=2)["number"].tolist() == [1, 2]


def test_timeout_kills_the_worker(engine_graph):
    with pytest.raises(SafetyKgError, match="timeout of 1 s"):
        engine_graph.run_cypher(SLOW_QUERY, timeout=1)
    assert not [child for child in psutil.Process().children() if "kg.cypher.worker" in child.cmdline()]


def test_memory_is_bounded(example_graph, monkeypatch):
    monkeypatch.setattr(runner, "MEMORY_LIMIT_BYTES", 300 * 2**20)
    with pytest.raises(SafetyKgError, match="memory limit"):
        example_graph.run_cypher("RETURN range(1, 250000000)")


def test_syntax_error_is_a_message(engine_graph):
    with pytest.raises(SafetyKgError, match="RETRUN"):
        engine_graph.run_cypher("MATCH (r:Report) RETRUN r")


def test_cannot_read_or_write_a_file(engine_graph, tmp_path):
    path = tmp_path / "notes.csv"
    path.write_text("private\n")
    for query in (
        f"WITH 1 AS x LOAD FROM '{path}' RETURN *",
        f"WITH 1 AS load load FROM '{path}' RETURN *",
        f"WITH 1 AS load load CSV FROM '{path.as_uri()}' AS row RETURN row",
        f"COPY (RETURN 1) TO '{path}'",
    ):
        with pytest.raises(SafetyKgError, match=r"read-only|(Invalid|extraneous) input"):
            engine_graph.run_cypher(query)
    assert path.read_text() == "private\n"


@pytest.mark.parametrize(
    "options",
    [{"timeout": 0}, {"timeout": float("nan")}, {"limit": 0}, {"embed": {"text": " "}}, {"parameters": {"x": len}}],
)
def test_refuses_invalid_options(example_graph, options):
    with pytest.raises(SafetyKgError):
        example_graph.run_cypher("RETURN 1", **options)


def test_command_embeds_a_text(example_directory, example_graph, run_kg):
    text = example_graph.get_report("EX-002").text
    query = "MATCH (r:Report) RETURN r.id AS id ORDER BY array_cosine_similarity(r.embedding, $q) DESC LIMIT $count"
    options = ["--embed", f"q={text}", "--parameter", "count=2", "--limit", 1, "--format", "json"]
    result = run_kg("cypher", query, "--graph", example_directory, *options)
    assert result.rows == [{"id": "EX-002"}]
    assert "row limit of 1" in result.stderr
