"""A glossary: concepts as a user's own file describes them, read from and written to SKOS."""

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote, unquote

from msgspec import Struct

from ontology.concepts import Ontology
from ontology.errors import SafetyKgError
from ontology.normalization import normalize_term

if TYPE_CHECKING:
    from rdflib import Graph
    from rdflib.term import Node

# JSON-LD is absent because its parser fetches contexts from the network.
SKOS_FORMATS = {".ttl": "turtle", ".nt": "turtle", ".rdf": "xml", ".xml": "xml", ".owl": "xml", ".skos": "xml"}


class Name(NamedTuple):
    """A label; `language` is None if the glossary does not state it."""

    text: str
    language: str | None


class GlossaryEntry(Struct):
    """One concept of a glossary.

    Attributes:
        location: Where the entry is, for messages.
        key: Its identifier in the glossary; a concept's id if the glossary was exported from a graph.
        labels: The preferred labels.
        synonyms: Terms that mean exactly the same.
        variants: Terms that denote the concept or a kind of it.
        broader: The key or label of the parent entry or concept.
        definition: What the concept covers.
    """

    location: str
    key: str = ""
    labels: list[Name] = []
    synonyms: list[Name] = []
    variants: list[Name] = []
    broader: str = ""
    definition: str = ""


def list_entries(ontology: Ontology, linked_terms: Collection[str]) -> list[GlossaryEntry]:
    """Return an entry for each concept; the normalised `linked_terms` are variants rather than synonyms."""
    entries = []
    for concept in ontology.concepts.values():
        entry = GlossaryEntry(concept.id, concept.id, broader=concept.broader or "", definition=concept.definition)
        entry.labels = [Name(text, language) for language, text in concept.labels.items()]
        for language, texts in concept.synonyms.items():
            for text in texts:
                names = entry.variants if normalize_term(text) in linked_terms else entry.synonyms
                names.append(Name(text, language))
        entries.append(entry)
    return entries


def format_skos(entries: Iterable[GlossaryEntry]) -> str:
    """Return `entries` as Turtle; variants are hidden labels."""
    from rdflib import RDF, SKOS, Graph, Literal

    from ontology.rdf import CONCEPT

    graph = Graph()
    graph.bind("", CONCEPT)
    for entry in entries:
        node = CONCEPT[quote(entry.key)]
        graph.add((node, RDF.type, SKOS.Concept))
        for predicate, names in (
            (SKOS.prefLabel, entry.labels),
            (SKOS.altLabel, entry.synonyms),
            (SKOS.hiddenLabel, entry.variants),
        ):
            for text, language in names:
                graph.add((node, predicate, Literal(text, lang=language)))
        if entry.broader:
            graph.add((node, SKOS.broader, CONCEPT[quote(entry.broader)]))
        if entry.definition:
            graph.add((node, SKOS.definition, Literal(entry.definition)))
    return graph.serialize(format="turtle")


def parse_skos(content: bytes, rdf_format: str) -> list[GlossaryEntry]:
    """Return an entry for each concept in `content`. Nothing that the content refers to is fetched."""
    from rdflib import RDF, SKOS, Graph

    graph = Graph()
    try:
        # Relative IRIs need a hierarchical base.
        graph.parse(data=content, format=rdf_format, publicID="file:///")
    except Exception as error:  # the parsers raise many unrelated types
        raise SafetyKgError(
            f"the file is not valid RDF ({rdf_format}): {' '.join(str(error).split())[:200]}"
        ) from error
    nodes = {*graph.subjects(RDF.type, SKOS.Concept), *graph.subjects(SKOS.prefLabel)}
    nodes -= {node for kind in (SKOS.ConceptScheme, SKOS.Collection) for node in graph.subjects(RDF.type, kind)}
    return [_read_entry(graph, node, nodes) for node in sorted(nodes, key=str)]


def _read_entry(graph: Graph, node: Node, entry_nodes: Collection[Node]) -> GlossaryEntry:
    from rdflib import SKOS

    from ontology.rdf import CONCEPT

    parents = {*graph.objects(node, SKOS.broader), *graph.subjects(SKOS.narrower, node)}
    # A parent that is neither in this file nor in the ontology's namespace cannot be resolved.
    parent_keys = [_get_key(parent) for parent in parents if parent in entry_nodes or str(parent).startswith(CONCEPT)]
    definitions = _read_names(graph, node, SKOS.definition)
    return GlossaryEntry(
        location=f"<{node}>",
        key=_get_key(node),
        labels=_read_names(graph, node, SKOS.prefLabel),
        synonyms=_read_names(graph, node, SKOS.altLabel),
        variants=_read_names(graph, node, SKOS.hiddenLabel),
        broader=min(parent_keys, default=""),
        definition=definitions[0].text if definitions else "",
    )


def _get_key(node: Node) -> str:
    from ontology.rdf import CONCEPT

    iri = str(node)
    return unquote(iri.removeprefix(CONCEPT)) if iri.startswith(CONCEPT) else iri


def _read_names(graph: Graph, node: Node, predicate: Node) -> list[Name]:
    """Return the non-blank literals in a deterministic order, English first."""
    from rdflib import Literal

    literals = [value for value in graph.objects(node, predicate) if isinstance(value, Literal)]
    names = [Name(str(literal), literal.language) for literal in literals if literal.strip()]
    return sorted(names, key=lambda name: (name.language != "en", name.language or "", name.text))
