"""Turtle: the ontology, then the reports in the terms of its schema.

rdflib writes the ontology. The reports are a stream, because an rdflib graph of millions of triples takes gigabytes.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import msgspec
from rdflib import RDF, SKOS, XSD, Literal

from kg.exports.elements import iterate_rows
from kg.schema import CONCEPT as CONCEPT_TYPE
from kg.schema import EDGE_TYPES, REPORT, STEP, TERM, VALUE, PropertyType
from ontology.rdf import CONCEPT, SCHEMA, load_rdf_graph
from queries.sequences import POSITION_BITS

if TYPE_CHECKING:
    from kg.tables import Tables

# What ontology/data/schema.ttl declares. LEADS_TO and FOLLOWED_BY are derived from these, and are left out.
_PROPERTIES = (
    (REPORT, ("id", "text", "date", "language", "source")),
    (STEP, ("position", "phase", "text", "confidence")),
    (TERM, ("text", "type", "language")),
    (VALUE, ("field", "value")),
)
_PREDICATES = {
    "HAS_STEP": "hasStep",
    "NEXT": "next",
    "CAUSES": "causes",
    "INSTANCE_OF": "instanceOf",
    "INVOLVES": "involves",
    "MENTIONS": "mentions",
    "HAS_VALUE": "hasValue",
    "DENOTES": "denotes",
}
_DATATYPES = {"integer": "^^xsd:integer", "float": "^^xsd:double", "date": "^^xsd:date"}


def format_literal(value: Any, kind: PropertyType) -> str:
    # Every JSON string is a Turtle string with the same value.
    return msgspec.json.encode(str(value)).decode() + _DATATYPES.get(kind, "")


def _format_ontology(tables: Tables) -> str:
    """Return the built-in ontology, with the user's own concepts as plain SKOS concepts."""
    graph = load_rdf_graph()
    parents = {row["source"]: row["target"] for row in iterate_rows(tables["BROADER"])}
    for row in iterate_rows(tables[CONCEPT_TYPE.name]):
        concept = CONCEPT[quote(row["id"])]
        if (concept, RDF.type, None) not in graph:
            graph.add((concept, RDF.type, SKOS.Concept))
            graph.add((concept, SKOS.prefLabel, Literal(row["label"])))
            if row["id"] in parents:
                graph.add((concept, SKOS.broader, CONCEPT[quote(parents[row["id"]])]))
    return graph.serialize(format="turtle")


def _build_iris(tables: Tables) -> dict[str, dict[Any, str]]:
    """Return the IRI of each node by type and key. Reports are named by source and id, so exports can be merged."""
    reports = {
        row["key"]: f"urn:safety-kg:report:{quote(row['source'], safe='')}/{quote(row['id'], safe='')}"
        for row in iterate_rows(tables[REPORT.name].select(["key", "source", "id"]))
    }
    steps = {
        row[STEP.key]: f"{reports[row[STEP.key] >> POSITION_BITS]}/{row['position']}"
        for row in iterate_rows(tables[STEP.name].select([STEP.key, "position"]))
    }
    iris = {REPORT.name: reports, STEP.name: steps}
    for node in (CONCEPT_TYPE, TERM, VALUE):
        keys = tables[node.name][node.key].to_pylist()
        iris[node.name] = {key: f"urn:safety-kg:{node.name.lower()}:{quote(key)}" for key in keys}
    return iris


def format_turtle(tables: Tables) -> Iterator[str]:
    yield _format_ontology(tables)
    yield f"@prefix sk: <{SCHEMA}> .\n@prefix xsd: <{XSD}> .\n\n"
    iris = _build_iris(tables)
    for node, names in _PROPERTIES:
        for row in iterate_rows(tables[node.name]):
            statements = (
                f" ; sk:{name} {format_literal(row[name], node.properties[name])}" for name in names if name in row
            )
            yield f"<{iris[node.name][row[node.key]]}> a sk:{node.name}{''.join(statements)} .\n"
    for edge in EDGE_TYPES:
        if predicate := _PREDICATES.get(edge.name):
            sources, targets = iris[edge.source.name], iris[edge.target.name]
            for row in iterate_rows(tables[edge.name]):
                yield f"<{sources[row['source']]}> sk:{predicate} <{targets[row['target']]}> .\n"
