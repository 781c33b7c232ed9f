"""Compiles the Turtle files to `compiled.json`, so that start-up does not parse RDF: `python -m ontology.compiler`."""

from collections import defaultdict

import msgspec
from rdflib import RDF, SKOS, Graph, Literal
from rdflib.term import Node

from ontology.concepts import COMPILED_PATH, LANGUAGES, Concept, Ontology
from ontology.rdf import CONCEPT, SCHEMA, load_rdf_graph

_UPPER_CLASSES = ("Phase", "Group", "EntityType", "HazardClass")
_CONCEPT_CLASSES = (*_UPPER_CLASSES, "StepConcept", "EntityConcept")


def compile_ontology(graph: Graph) -> bytes:
    """Return the concepts of `graph` as a JSON array with one concept a line, in a deterministic order."""
    concepts = []
    for class_name in _CONCEPT_CLASSES:
        nodes = graph.subjects(RDF.type, SCHEMA[class_name])
        ordered_nodes = sorted(nodes, key=lambda node: (_get_integer(graph, node, "position"), str(node)))
        concepts += [_read_concept(graph, node, class_name) for node in ordered_nodes]
    ontology = Ontology(concepts)
    lines = []
    for concept in concepts:
        kind = concept.kind if concept.kind in _UPPER_CLASSES else ontology.get_root(concept.id)
        lines.append(msgspec.json.encode(msgspec.structs.replace(concept, kind=kind)))
    return b"[\n" + b",\n".join(lines) + b"\n]\n"


def _read_concept(graph: Graph, node: Node, class_name: str) -> Concept:
    broader = graph.value(node, SKOS.broader)
    controls = graph.value(node, SCHEMA.generalControls)
    return Concept(
        id=_get_id(node),
        kind=class_name,
        broader=None if broader is None else _get_id(broader),
        labels={language: texts[0] for language, texts in _get_texts(graph, node, SKOS.prefLabel).items()},
        synonyms=_get_texts(graph, node, SKOS.altLabel),
        definition=str(graph.value(node, SKOS.definition) or ""),
        hazard_classes=tuple(sorted(map(_get_id, graph.objects(node, SCHEMA.hazardClass)))),
        severity=_get_integer(graph, node, "severity"),
        controls=() if controls is None else tuple(map(str, graph.items(controls))),
    )


def _get_id(node: Node) -> str:
    return str(node).removeprefix(CONCEPT)


def _get_integer(graph: Graph, node: Node, property_name: str) -> int:
    return int(str(graph.value(node, SCHEMA[property_name]) or 0))


def _get_texts(graph: Graph, node: Node, predicate: Node) -> dict[str, tuple[str, ...]]:
    texts = defaultdict(list)
    for literal in graph.objects(node, predicate):
        if isinstance(literal, Literal):
            texts[literal.language].append(str(literal))
    return {language: tuple(sorted(texts[language])) for language in LANGUAGES if language in texts}


if __name__ == "__main__":
    COMPILED_PATH.write_bytes(compile_ontology(load_rdf_graph()))
