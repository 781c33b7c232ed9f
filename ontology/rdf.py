"""The ontology as RDF. Importing this module imports rdflib, so commands import it only where they need it."""

from pathlib import Path

from rdflib import Graph, Namespace

CONCEPT = Namespace("urn:safety-kg:concept:")
SCHEMA = Namespace("urn:safety-kg:schema:")
DATA_DIRECTORY = Path(__file__).with_name("data")
SHAPES_PATH = Path(__file__).with_name("shapes.ttl")


def load_rdf_graph() -> Graph:
    """Parse the OWL schema and the SKOS vocabulary into a new graph."""
    graph = Graph()
    for path in sorted(DATA_DIRECTORY.rglob("*.ttl")):
        graph.parse(path, format="turtle")
    return graph
