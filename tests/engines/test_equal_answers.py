"""Every question, asked of both engines."""

import re

import msgspec
import pytest

from kg.answers.briefing import create_briefing
from kg.answers.causes import answer_causes, find_effects
from kg.answers.diagram import build_diagram
from kg.answers.next_steps import order_steps, predict_next_steps
from kg.answers.overview import count_reports
from kg.answers.reports import list_reports
from kg.answers.similar import find_similar_reports
from kg.answers.terms import count_terms
from kg.engines.neo4j_state import restrict_to_owned_nodes
from queries.graph import CYPHER_DIRECTORY

QUESTIONS = [
    (predict_next_steps, [["leak"]], {}),
    (predict_next_steps, [["slip_trip", "fall"]], {}),
    (predict_next_steps, [["fatality", "driving"]], {}),
    (predict_next_steps, [["leak"]], {"model": "bigram"}),
    (predict_next_steps, [["fall"]], {"phase": "Consequence"}),
    (predict_next_steps, [["leak"]], {"eventually": True}),
    (order_steps, [["fracture", "climbing", "fall_to_lower_level"]], {}),
    (answer_causes, [["leak", "fire"]], {}),
    (answer_causes, [["fall"]], {"groups": True}),
    (answer_causes, [["Consequence"]], {"chains": True}),
    (answer_causes, [["Event"]], {"by": "site"}),
    (answer_causes, [["Event"]], {"by": "year"}),
    (find_effects, [["leak"]], {}),
    (list_reports, [], {}),
    (list_reports, [], {"sequence": ["fall", "Consequence"]}),
    (list_reports, [], {"cause": "Condition", "effect": ["Event"]}),
    (list_reports, [], {"cause": "none_stated", "effect": ["Event"]}),
    (list_reports, [], {"chain": ["Condition", "Event", "Consequence"]}),
    (count_reports, ["language"], {}),
    (find_similar_reports, ["Ammonia leaked from a corroded pipe"], {}),
    (find_similar_reports, ["はしごから転落して骨折した"], {}),
    (find_similar_reports, [], {"report": "EX-001"}),
    (create_briefing, ["Replace roof sheets from a ladder"], {}),
    (count_terms, [], {"broad": True}),
    (build_diagram, [], {}),
    (build_diagram, [], {"center": "leak"}),
]
FILTERS = {
    "all": {},
    "dates": {"since": "2024-06", "until": "2025"},
    "values": {"where": {"site": ["Ashmere Works", "Minasawa Plant"], "language": ["en", "ja"]}},
    "concepts": {"with_": ["Equipment"], "without": ["fire"]},
    "none": {"since": "1990", "until": "1990"},
}


def ask_question(graph, question, arguments, options):
    with graph.workspace.read() as snapshot:
        assert snapshot.graph.engine.name == graph.workspace.engine
        return msgspec.to_builtins(question(snapshot, *arguments, **options))


def allow_rounding(value, name=None):
    """The engines sum a cosine in different orders, which can move the last printed digit of a score."""
    if isinstance(value, dict):
        return {key: allow_rounding(item, key) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(allow_rounding, value))
    return pytest.approx(value, abs=1.1e-4) if name == "score" else value


@pytest.mark.parametrize("filter_name", FILTERS)
@pytest.mark.parametrize(
    ("question", "arguments", "options"), QUESTIONS, ids=lambda value: getattr(value, "__name__", "")
)
def test_engines_give_equal_answers(example_graph, neo4j_example_graph, question, arguments, options, filter_name):
    options = options | FILTERS[filter_name]
    expected = ask_question(example_graph, question, arguments, options)
    assert expected.get("rows") != [] or filter_name != "all"
    assert ask_question(neo4j_example_graph, question, arguments, options) == allow_rounding(expected)


def test_engines_give_equal_stats(example_graph, neo4j_example_graph):
    assert neo4j_example_graph.get_stats() == example_graph.get_stats()


def test_users_nodes_are_never_counted(example_graph, neo4j_example_graph, query_neo4j):
    query_neo4j(
        "MATCH (ours:Concept {id: 'leak'}), (effect:Step {concept: 'leak'}) WITH ours, effect LIMIT 1 "
        "CREATE (report:Report:Mine {key: 1, id: 'x', sequence: ',leak', language: 'en', source: 'x', date: date()}) "
        "CREATE (report)-[:HAS_STEP]->(step:Step:Mine {key: 1, concept: 'leak', history: ',leak', confidence: 1.0}) "
        "CREATE (step)-[:INSTANCE_OF]->(ours), (step)-[:LEADS_TO]->(effect), (step)-[:CAUSES]->(effect) "
        "CREATE (step)-[:INSTANCE_OF]->(:Concept:Mine {id: 'leak'}), (:Term:Mine {id: 'x', language: 'en'})"
    )
    try:
        assert neo4j_example_graph.get_stats() == example_graph.get_stats()
        for question in (predict_next_steps, answer_causes):
            expected = ask_question(example_graph, question, [["leak"]], {})
            assert ask_question(neo4j_example_graph, question, [["leak"]], {}) == expected
    finally:
        query_neo4j("MATCH (node:Mine) DETACH DELETE node")


@pytest.mark.parametrize("path", sorted(CYPHER_DIRECTORY.glob("*.cypher")), ids=lambda path: path.stem)
def test_every_label_in_a_query_is_restricted_to_synced_nodes(path):
    query = re.sub("//.*", "", restrict_to_owned_nodes(path.read_text(encoding="utf-8")))
    labels = re.findall(r":\s*([A-Z][a-z]\w*)", query)
    assert labels
    assert all(label.startswith("SafetyKg") for label in labels)


def test_command_takes_the_engine(example_directory, neo4j_example_graph, run_kg):
    arguments = ["causes", "leak", "--graph", example_directory, "--format", "json"]
    assert run_kg(*arguments, "--engine", "neo4j").rows == run_kg(*arguments).rows
