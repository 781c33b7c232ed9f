import csv

import pyshacl
import pytest
from rdflib import OWL, RDF, SKOS, Graph

from ontology.compiler import compile_ontology
from ontology.concepts import COMPILED_PATH
from ontology.rdf import DATA_DIRECTORY, SCHEMA, SHAPES_PATH, load_rdf_graph

PREFIXES = """
@prefix : <urn:safety-kg:concept:> .
@prefix sk: <urn:safety-kg:schema:> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix x: <urn:example:> .
"""
VALID_TURTLE = """
:Event a sk:Phase ; sk:position 1 ; skos:definition "d"@en ; skos:prefLabel "a"@en, "a"@ja, "a"@zh, "a"@it .
:leak a sk:StepConcept ; skos:broader :Event ; sk:position 1 ; skos:definition "d"@en ;
    skos:prefLabel "b"@en, "b"@ja, "b"@zh, "b"@it .
:Gas a sk:EntityType ; sk:position 1 ; skos:definition "d"@en ; skos:prefLabel "c"@en, "c"@ja, "c"@zh, "c"@it .
:argon a sk:EntityConcept ; skos:broader :Gas ; skos:prefLabel "e"@en, "e"@ja, "e"@zh, "e"@it .
x:report a sk:Report ; sk:id "1" ; sk:text "Argon leaked." ; sk:date "2026-01-02"^^xsd:date ;
    sk:hasStep x:step ; sk:mentions x:term ; sk:hasValue x:value .
x:step a sk:Step ; sk:text "Argon leaked" ; sk:position 0 ; sk:confidence 0.9e0 ; sk:instanceOf :leak ;
    sk:involves x:term .
x:term a sk:Term ; sk:text "argon" ; sk:denotes :argon .
x:value a sk:Value ; sk:field "Site" ; sk:value "North" .
"""


@pytest.fixture(scope="module")
def graph():
    return load_rdf_graph()


def validate_graph(graph):
    conforms, _, message = pyshacl.validate(graph, shacl_graph=Graph().parse(SHAPES_PATH))
    return conforms, message


def parse_with_schema(turtle):
    return Graph().parse(DATA_DIRECTORY / "schema.ttl").parse(data=PREFIXES + turtle, format="turtle")


def test_compiled_file_is_current(graph):
    is_current = compile_ontology(graph) == COMPILED_PATH.read_bytes()
    assert is_current, "Run `python -m ontology.compiler`."


def test_vocabulary_conforms_to_shapes(graph):
    conforms, message = validate_graph(graph)
    assert conforms, message


def test_report_graph_conforms_to_shapes():
    conforms, message = validate_graph(parse_with_schema(VALID_TURTLE))
    assert conforms, message


@pytest.mark.parametrize(
    ("valid", "invalid"),
    [
        (', "e"@it', ""),
        ("skos:broader :Gas", "skos:broader :argon"),
        ("skos:broader :Gas", "skos:broader :Event"),
        ("skos:broader :Gas", "skos:broader :Gas ; sk:hazardClass :leak"),
        ("skos:broader :Event", "skos:broader :Gas"),
        ("sk:instanceOf :leak", "sk:instanceOf :argon"),
        ("sk:hasStep x:step ;", ""),
        ("0.9e0", "1.5e0"),
        ("sk:denotes :argon", "sk:denotes :undefined"),
        ('"2026-01-02"^^xsd:date', '"yesterday"'),
    ],
)
def test_shapes_reject_invalid_graph(valid, invalid):
    conforms, _ = validate_graph(parse_with_schema(VALID_TURTLE.replace(valid, invalid)))
    assert not conforms


def test_schema_declares_every_property_in_use(graph):
    used = {predicate for predicate in graph.predicates() if predicate.startswith(SCHEMA)}
    declared = {*graph.subjects(RDF.type, OWL.ObjectProperty), *graph.subjects(RDF.type, OWL.DatatypeProperty)}
    assert used
    assert used <= declared


def test_every_labelled_node_has_a_class(graph):
    assert set(graph.subjects(SKOS.prefLabel)) <= set(graph.subjects(RDF.type))


@pytest.mark.parametrize(
    ("property_name", "file_name", "column"),
    [
        ("oiicsEvent", "oiics-event.csv", "CASE_CODE"),
        ("oiicsNature", "oiics-nature.csv", "CASE_CODE"),
        ("esawActivity", "inail-tipo_attivita_fisica.csv", "id"),
        ("esawContact", "inail-tipo_contatto.csv", "id"),
        ("esawDeviation", "inail-tipo_deviazione.csv", "id"),
    ],
)
def test_codes_exist_in_taxonomy(graph, data_directory, property_name, file_name, column):
    with (data_directory / "taxonomies" / file_name).open(encoding="utf-8") as file:
        published_codes = {row[column] for row in csv.DictReader(file)}
    codes = {str(code) for code in graph.objects(None, SCHEMA[property_name])}
    assert codes
    assert codes <= published_codes
