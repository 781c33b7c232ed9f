"""What terms mean: the ontology, term linking and terminology standardisation."""

from ontology.concepts import LANGUAGES, Concept, Ontology, load_ontology

__all__ = ["LANGUAGES", "Concept", "Ontology", "load_ontology"]
