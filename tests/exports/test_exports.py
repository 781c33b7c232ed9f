import datetime
from collections import Counter

import networkx as nx
import pandas as pd
import pyshacl
import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st
from rdflib import RDF

import kg
from kg.exports import files
from kg.exports.elements import load_tables
from kg.exports.graphml import format_graphml
from kg.exports.turtle import format_literal
from ontology.rdf import SCHEMA, SHAPES_PATH

TEXT = 'A corroded pipe\x0b leaked\x01 ammonia.\r\n<script> pressure <5 bar & "rising" \\ ]]> 👷 The fitter fell.'


@pytest.fixture(scope="module")
def small_graph(tmp_path_factory):
    graph = kg.open_graph(tmp_path_factory.mktemp("exports"))
    columns = {"id": ["a/b <1>", "2"], "text": [TEXT, "作業員が転倒した。"], "date": ["2024-05-01", ""]}
    graph.add_reports(pd.DataFrame(columns | {"site": ['N "1"'] * 2}), id="id", text="text", source="José's log")
    return graph


def read_turtle(graph, path):
    graph.export(path)
    return rdflib.Graph().parse(path)


@pytest.mark.filterwarnings("ignore::DeprecationWarning:rdflib")
def test_turtle_has_the_whole_graph_and_is_valid(example_graph, tmp_path):
    rdf, stats = read_turtle(example_graph, tmp_path / "graph.ttl"), example_graph.get_stats()
    counts = [len(set(rdf.subjects(RDF.type, SCHEMA[name]))) for name in ("Report", "Step", "Term")]
    assert counts == [stats.report_count, stats.step_count, stats.term_count]
    assert len(list(rdf.subject_objects(SCHEMA.causes))) == stats.link_count
    assert all((predicate, RDF.type, None) in rdf for predicate in set(rdf.predicates()) if predicate in SCHEMA)
    conforms, _, message = pyshacl.validate(rdf, shacl_graph=str(SHAPES_PATH))
    assert conforms, message


def test_turtle_keeps_every_character(small_graph, tmp_path):
    rdf = read_turtle(small_graph, tmp_path / "graph.ttl")
    report = rdf.value(predicate=SCHEMA.id, object=rdflib.Literal("a/b <1>"))
    assert str(rdf.value(report, SCHEMA.text)) == TEXT
    assert rdf.value(report, SCHEMA.date).toPython() == datetime.date(2024, 5, 1)


@given(st.text())
def test_any_text_reads_back_from_turtle(text):
    (value,) = rdflib.Graph().parse(data=f"<urn:a> <urn:b> {format_literal(text, 'string')} .").objects()
    assert str(value) == text


def test_graphml_reads_back_as_the_networkx_graph(example_directory, example_graph, run_kg, tmp_path):
    run_kg("export", "--graph", example_directory, "--output", "graph.graphml")
    actual, expected = nx.read_graphml(tmp_path / "graph.graphml", force_multigraph=True), example_graph.to_networkx()
    stats = example_graph.get_stats()
    assert Counter(kind for _, kind in expected.nodes(data="node_type"))["Step"] == stats.step_count
    assert Counter(kind for *_, kind in expected.edges(data="edge_type"))["CAUSES"] == stats.link_count
    assert dict(actual.nodes(data=True)) == {
        node: {name: str(value) if name == "date" else value for name, value in attributes.items()}
        for node, attributes in expected.nodes(data=True)
    }
    assert nx.utils.edges_equal(actual.edges(data=True), expected.edges(data=True), directed=True)


def test_graphml_replaces_only_what_xml_cannot_hold(small_graph):
    graph = nx.parse_graphml("".join(format_graphml(load_tables(small_graph.workspace))))
    assert TEXT.replace("\x0b", "␋").replace("\x01", "␁") in dict(graph.nodes(data="text")).values()
    assert TEXT in dict(small_graph.to_networkx().nodes(data="text")).values()


def test_failure_leaves_the_existing_file(small_graph, tmp_path, monkeypatch):
    def fail_midway(tables):
        yield "partial"
        raise OSError(28, "No space left on device")

    path = tmp_path / "graph.ttl"
    path.write_text("previous")
    monkeypatch.setitem(files.FORMATTERS, ".ttl", fail_midway)
    with pytest.raises(kg.SafetyKgError, match="No space left"):
        small_graph.export(path)
    assert [(item, item.read_text()) for item in tmp_path.iterdir()] == [(path, "previous")]


@pytest.mark.parametrize(
    ("name", "message"),
    [("graph.json", r"\.ttl.*\.graphml"), ("absent/graph.ttl", "Cannot write"), ("file/graph.ttl", "Cannot write")],
)
def test_refuses_an_invalid_path(small_graph, tmp_path, name, message):
    (tmp_path / "file").touch()
    with pytest.raises(kg.SafetyKgError, match=message):
        small_graph.export(tmp_path / name)
